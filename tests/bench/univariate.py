"""The fit of each density of one number, against SciPy's."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import optimize, stats

from harness import Bench, Row

ROWS = 1_000_000


class Case(NamedTuple):
    density: str
    source: Any  # the frozen distribution that the rows come from
    fit: Callable[[np.ndarray], Any]  # returns a frozen distribution
    peer: str = "SciPy"


def continuous(density: str, source: Any, **fixed: float) -> Case:
    return Case(density, source, lambda x: source.dist(*source.dist.fit(x, **fixed)))


def discrete(density: str, source: Any, bounds: dict[str, tuple[float, float]]) -> Case:
    """Counts have no `.fit`, and the global search of `stats.fit` takes minutes, so it gets a local one."""

    def search(loss: Callable[[np.ndarray], float], bounds: np.ndarray, **_: Any) -> Any:
        return optimize.minimize(loss, np.mean(bounds, axis=1), bounds=bounds, method="L-BFGS-B")

    def fit(x: np.ndarray) -> Any:
        return source.dist(*stats.fit(source.dist, x, bounds, optimizer=search).params)

    return Case(density, source, fit, "SciPy (stats.fit, L-BFGS-B)")


CASES = [
    discrete("binomial(n = 20)", stats.binom(20, 0.3), {"n": (20, 20), "p": (0.05, 0.95)}),
    discrete("poisson()", stats.poisson(4), {"mu": (1, 10)}),
    discrete("negbinomial()", stats.nbinom(3, 0.3), {"n": (1, 6), "p": (0.1, 0.6)}),
    continuous("normal()", stats.norm(3, 2)),
    continuous("lognormal()", stats.lognorm(0.7, scale=3), floc=0),
    continuous("student()", stats.t(4, 3, 2)),
    continuous("laplace()", stats.laplace(3, 2)),
    continuous("cauchy()", stats.cauchy(3, 2)),
    continuous("vonmises()", stats.vonmises(3, 1), fscale=1),
    continuous("exponential()", stats.expon(scale=2), floc=0),
    continuous("gamma()", stats.gamma(2.5, scale=2), floc=0),
    continuous("weibull()", stats.weibull_min(1.7, scale=2), floc=0),
    continuous("beta()", stats.beta(2, 5), floc=0, fscale=1),
    continuous("uniform()", stats.uniform(3, 2)),
    continuous("halfnormal()", stats.halfnorm(scale=2), floc=0),
    continuous("halfcauchy()", stats.halfcauchy(scale=2), floc=0),
    continuous("invgamma()", stats.invgamma(3, scale=2), floc=0),
]


def compare(bench: Bench, case: Case) -> Row:
    x = case.source.rvs(ROWS, random_state=1)
    table = bench.folder / "univariate.csv"
    pl.DataFrame({"x": x}).write_csv(table)
    peer_seconds, fitted = Bench(bench.gdm, bench.folder, bench.data, 1).best(lambda: case.fit(x))
    if peer_seconds < 0.5:  # a slower fit is timed once
        peer_seconds, fitted = bench.best(lambda: case.fit(x))
    expected = float(np.sum(fitted.logpmf(x) if hasattr(fitted.dist, "pmf") else fitted.logpdf(x)))
    seconds = bench.fit(f"x ~ {case.density}\n", table)
    shortfall = (expected - bench.metrics(table)["log_likelihood"]) / abs(expected)
    remark = f"gdm's log-likelihood is higher by {-shortfall:.0e} of it" if shortfall < -1e-9 else ""
    return Row(f"{case.density}, {ROWS:,} rows", case.peer, peer_seconds, seconds, 5, max(shortfall, 0), 1e-9, remark)


def univariate(bench: Bench) -> Iterator[Row]:
    for case in CASES:
        yield compare(bench, case)
