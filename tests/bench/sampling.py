"""The workload of posterior sampling."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import arviz
import numpy as np
import polars as pl
from cmdstanpy import CmdStanModel, write_stan_json

from harness import Bench, Row
from tables import Shape, arrays, gaussian_classes

CHAINS = 4
MODEL = """
y ~ bernoulli(p = logistic(linear(others, weights ~ normal(0, 1), intercept ~ normal(0, 5))))
fit nuts(chains = {chains}, draws = {draws})
"""
PROGRAM = """
data { int rows; int columns; matrix[rows, columns] x; array[rows] int y; }
parameters { real intercept; vector[columns] weights; }
model {
  intercept ~ normal(0, 5);
  weights ~ normal(0, 1);
  y ~ bernoulli_logit_glm(x, intercept, weights);
}
"""


def compiled(folder: Path) -> CmdStanModel:
    """Built once, for this processor, by the compiler of the peers' environment, which need not be active."""
    source = folder / "logistic.stan"
    program = source.with_suffix("")
    cmdstan = Path(sys.prefix) / "bin" / "cmdstan"
    if not program.exists() or source.read_text() != PROGRAM:
        source.write_text(PROGRAM)
        compiler = next(cmdstan.parent.glob("*-conda-linux-gnu-c++"))
        options = [f"CXX={compiler}", "CXXFLAGS_OPTIM=-march=native", "STANCFLAGS=--O1", "STAN_NO_RANGE_CHECKS=true"]
        subprocess.run([cmdstan.parent / "make", *options, program], cwd=cmdstan, check=True, capture_output=True)
    os.environ["CMDSTAN"] = str(cmdstan)
    logging.getLogger("cmdstanpy").disabled = True
    return CmdStanModel(exe_file=program)


def least_ess(draws: np.ndarray) -> float:
    """Of draws by chain, iteration and parameter."""
    return min(float(arviz.ess(draws[..., j], method="bulk")) for j in range(draws.shape[-1]))


def gdm_draws(bench: Bench, inputs: list[str]) -> np.ndarray:
    """In the order of the peer's parameters."""
    table = pl.read_csv(bench.run("show", "fitted.json", "--draws").stdout.encode()).sort(".chain", ".iteration")
    names = [f"y.p[{term}]" for term in ["intercept", *inputs]]
    return table.select(names).to_numpy().reshape(CHAINS, -1, len(names))


def nuts(bench: Bench, shape: Shape = Shape(10_000, 50, 2), draws: int = 1000) -> Iterator[Row]:
    """The seconds are those for 1,000 effective draws of the worst parameter, warm-up included."""
    shape = shape._replace(classes=2)
    table = gaussian_classes(bench.folder, shape)
    x, y = arrays(table)
    data = str(bench.folder / "logistic.json")
    write_stan_json(data, {"rows": shape.rows, "columns": shape.columns, "x": x, "y": y})
    peer = compiled(bench.folder)
    peer_seconds, fitted = bench.best(
        lambda: peer.sample(
            data, chains=CHAINS, iter_warmup=draws, iter_sampling=draws, metric="dense_e", seed=1, show_progress=False
        )
    )
    expected = fitted.draws()[..., -shape.columns - 1:].swapaxes(0, 1)

    seconds = bench.fit(MODEL.format(chains=CHAINS, draws=draws), table)
    found = gdm_draws(bench, [f"x{j}" for j in range(shape.columns)])

    moments: list[Callable[..., np.ndarray]] = [np.mean, np.std]
    # The largest difference of a mean or an sd, in sds. Its Monte Carlo error is about 1 / sqrt(all draws).
    gaps = [(moment(found, (0, 1)) - moment(expected, (0, 1))) / expected.std((0, 1)) for moment in moments]
    peer_rate, rate = least_ess(expected) / peer_seconds, least_ess(found) / seconds
    yield Row(
        f"NUTS, logistic, {shape}: 1,000 effective draws",
        "CmdStan (dense metric)",
        1000 / peer_rate,
        1000 / rate,
        5,
        float(np.abs(gaps).max()),
        7 / np.sqrt(CHAINS * draws),
        f"least bulk ESS a second: {peer_rate:.0f} and {rate:.0f}",
    )
