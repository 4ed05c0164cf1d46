"""The workloads of regressions. Each yields rows of the result."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import GammaRegressor, Lasso, LinearRegression, PoissonRegressor, Ridge

from harness import Bench, Row
from tables import Shape, arrays, gaussian_classes, responses

USUAL = Shape(1_000_000, 50, 1)
Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of each row, from its response and its linear score


def compare(
    bench: Bench, work: str, table: Path, model: str, peers: dict[str, Any], loss: Loss, goal: float, l1: float = 0
) -> Iterator[Row]:
    """Both sides' weights go through the same objective: the mean loss, plus `l1` times their sizes."""
    x, y = arrays(table)
    peer, peer_seconds, fitted = bench.fastest({name: partial(m.fit, x, y) for name, m in peers.items()})
    seconds = bench.fit(model + "\n", table)
    bench.run("show", "fitted.json", "--format", "csv", "-o", "weights.csv")
    own = pl.read_csv(bench.folder / "weights.csv").drop_nulls("term")["estimate"].to_numpy()

    def objective(intercept: float, weights: np.ndarray) -> float:
        return float(loss(y, intercept + x @ weights).mean() + l1 * np.abs(weights).sum())

    best = objective(fitted.intercept_, fitted.coef_)
    gap = (objective(own[0], own[1:]) - best) / abs(best)
    remark = f"the peer stops {-gap:.0e} short" if gap < -1e-6 else ""
    yield Row(f"{work}, {len(y):,} x {x.shape[1]}", peer, peer_seconds, seconds, goal, gap, 1e-6, remark)


def squares(y: np.ndarray, score: np.ndarray) -> np.ndarray:
    return np.asarray((y - score) ** 2 / 2)


def least_squares(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    peers = {
        "scikit-learn (LinearRegression)": LinearRegression(),
        "scikit-learn (Ridge, cholesky)": Ridge(alpha=0, solver="cholesky"),
        "glum": GeneralizedLinearRegressor(family="normal", alpha=0),
    }
    table = responses(bench.folder, shape, "normal")
    return compare(bench, "Least squares", table, "y ~ normal(mean = linear(others))", peers, squares, 5)


def log_link_peers(family: str, regressor: Any) -> dict[str, Any]:
    return {
        "scikit-learn (newton-cholesky)": regressor(alpha=0, solver="newton-cholesky"),
        "scikit-learn (lbfgs)": regressor(alpha=0, max_iter=1000),
        "glum": GeneralizedLinearRegressor(family=family, link="log", alpha=0),
    }


def poisson(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    table, peers = responses(bench.folder, shape, "poisson"), log_link_peers("poisson", PoissonRegressor)
    model = "y ~ poisson(rate = exp(linear(others)))"
    return compare(bench, "Poisson", table, model, peers, lambda y, score: np.exp(score) - y * score, 3)


def gamma(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    table, peers = responses(bench.folder, shape, "gamma"), log_link_peers("gamma", GammaRegressor)
    model = "y ~ gamma(mean = exp(linear(others)))"
    return compare(bench, "Gamma", table, model, peers, lambda y, score: y * np.exp(-score) + score, 3)


def lasso(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    l1 = 0.01
    prior = f"weights ~ laplace(0, {1 / (l1 * shape.rows)})"
    peers = {
        "scikit-learn": Lasso(alpha=l1),
        "scikit-learn (Gram)": Lasso(alpha=l1, precompute=True),
        "glum": GeneralizedLinearRegressor(family="normal", alpha=l1, l1_ratio=1),
    }
    model = f"y ~ normal(mean = linear(others, {prior}), sd = 1)"
    yield from compare(bench, "Lasso", responses(bench.folder, shape, "normal"), model, peers, squares, 3, l1)
    peers = {"glum": GeneralizedLinearRegressor(family="binomial", alpha=l1, l1_ratio=1)}
    model = f"y ~ bernoulli(p = logistic(linear(others, {prior})))"
    table = gaussian_classes(bench.folder, shape._replace(classes=2))
    yield from compare(bench, "Logistic lasso", table, model, peers, lambda y, s: np.logaddexp(0, s) - y * s, 3, l1)


SHAPED: list[Callable[..., Iterator[Row]]] = [least_squares, poisson, gamma, lasso]
