"""The workloads of classifiers. Each yields rows of the result."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from glum import GeneralizedLinearRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearnex.linear_model import LogisticRegression as IntelLogisticRegression

from harness import Bench, Row
from tables import Shape, arrays, gaussian_classes, repeated

NAIVE_BAYES = "y ~ categorical()\nothers | y ~ normal()\n"
USUAL = Shape(1_000_000, 50, 5)


def from_the_file(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    table = gaussian_classes(bench.folder, shape)

    def peer() -> GaussianNB:
        frame = pl.read_csv(table)
        return GaussianNB(var_smoothing=0).fit(frame.drop("y").to_numpy(), frame["y"].to_numpy())

    peer_seconds, fitted = bench.best(peer)
    command = ("fit", bench.model(NAIVE_BAYES), table, "-o", "fitted.json")
    seconds, _ = bench.best(lambda: bench.run(*command))
    x, y = arrays(table)
    gap = abs(bench.metrics(table)["log_loss"] / log_loss(y, fitted.predict_proba(x)) - 1)
    limit = 1.25 * 8 * shape.rows * (shape.columns + 1) / 1e6 + 50
    remark = f"peak {bench.peak_megabytes(*command):.0f} MB of {limit:.0f} allowed"
    work = f"Naive Bayes from the file, {shape}"
    yield Row(work, "Polars, scikit-learn", peer_seconds, seconds, 2.5, gap, 1e-6, remark)


def closed_form(
    bench: Bench, name: str, model: str, peer: Any, goals: tuple[float, float], shape: Shape
) -> Iterator[Row]:
    table = gaussian_classes(bench.folder, shape)
    x, y = arrays(table)
    peer_fit, _ = bench.best(lambda: peer.fit(x, y))
    peer_predict, expected = bench.best(lambda: peer.predict_proba(x))
    fit = bench.fit(model, table)
    predict = bench.compute("predict", "fitted.json", table, "-o", "predicted.csv")
    gap = float(np.abs(pl.read_csv(bench.folder / "predicted.csv").drop("y").to_numpy() - expected).max())
    yield Row(f"{name}, {shape}: fit", "scikit-learn", peer_fit, fit, goals[0], gap, 1e-6)
    yield Row(f"{name}, {shape}: predict", "scikit-learn", peer_predict, predict, goals[1], gap, 1e-6)


def naive_bayes(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    return closed_form(bench, "Naive Bayes", NAIVE_BAYES, GaussianNB(var_smoothing=0), (15, 10), shape)


def shared_covariance(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    model = "y ~ categorical()\nothers | y ~ mvnormal(shared cov)\n"
    return closed_form(bench, "Shared covariance", model, LinearDiscriminantAnalysis(solver="lsqr"), (10, 4), shape)


def full_covariances(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    model = "y ~ categorical()\nothers | y ~ mvnormal()\n"
    peer = QuadraticDiscriminantAnalysis(solver="eigen", tol=1e-12)
    return closed_form(bench, "Full covariances", model, peer, (5, 6), shape)


def objective_gap(bench: Bench, table: Path, peer_objective: float) -> float:
    """How much higher gdm's objective is than the peer's, relatively, under a prior of normal(0, 1) on the weights."""
    bench.run("show", "fitted.json", "--format", "csv", "-o", "weights.csv")
    weights = pl.read_csv(bench.folder / "weights.csv").filter(pl.col("term") != "intercept")["estimate"].to_numpy()
    return float((np.sum(weights**2) / 2 - bench.metrics(table)["log_likelihood"]) / peer_objective - 1)


def regression(bench: Bench, name: str, model: str, peers: dict[str, Any], goal: float, shape: Shape) -> Iterator[Row]:
    table = gaussian_classes(bench.folder, shape)
    x, y = arrays(table)
    peer, peer_seconds, fitted = bench.fastest({key: partial(m.fit, x, y) for key, m in peers.items()})
    objective = log_loss(y, fitted.predict_proba(x), normalize=False) + np.sum(fitted.coef_**2) / 2
    seconds = bench.fit(model, table)
    gap = objective_gap(bench, table, objective)
    remark = f"the peer stops {-gap:.0e} short" if gap < -1e-6 else ""
    yield Row(f"{name}, {shape}", peer, peer_seconds, seconds, goal, gap, 1e-6, remark)


def logistic(bench: Bench, shape: Shape = USUAL) -> Iterator[Row]:
    model = "y ~ bernoulli(p = logistic(linear(others, weights ~ normal(0, 1))))\n"
    peers = {
        "scikit-learn (newton-cholesky)": LogisticRegression(solver="newton-cholesky", tol=1e-5),
        "scikit-learn-intelex (lbfgs)": IntelLogisticRegression(tol=2e-5, max_iter=5000),
    }
    return regression(bench, "Logistic", model, peers, 7, shape._replace(classes=2))


def softmax(bench: Bench, shape: Shape = USUAL._replace(rows=200_000)) -> Iterator[Row]:
    model = "y ~ categorical(p = softmax(linear(others, weights ~ normal(0, 1))))\n"
    peers = {
        "scikit-learn-intelex (lbfgs)": IntelLogisticRegression(tol=2e-5, max_iter=5000),
        "scikit-learn (lbfgs)": LogisticRegression(tol=2e-5, max_iter=5000),
    }
    return regression(bench, "Softmax", model, peers, 5, shape._replace(classes=max(shape.classes, 3)))


def adult(bench: Bench) -> Iterator[Row]:
    table = repeated(bench.folder, bench.data / "reference" / "adult_train.csv", 30)
    frame = pd.read_csv(table, keep_default_na=False)
    y = (frame.pop("income") == ">50K").to_numpy(dtype=float)
    frame = frame.astype({name: float if frame[name].dtype.kind == "i" else "category" for name in frame})
    peer = GeneralizedLinearRegressor(family="binomial", alpha=1 / len(y), l1_ratio=0, gradient_tol=1e-6)
    peer_seconds, _ = bench.best(lambda: peer.fit(frame, y))
    objective = log_loss(y, peer.predict(frame), normalize=False) + np.sum(peer.coef_**2) / 2
    seconds = bench.fit("income ~ bernoulli(p = logistic(linear(others, weights ~ normal(0, 1))))\n", table)
    yield Row("Logistic, Adult x 30", "glum", peer_seconds, seconds, 8, objective_gap(bench, table, objective), 1e-6)


def iris(bench: Bench) -> Iterator[Row]:
    table = bench.data / "open" / "iris.csv"
    script = (
        "import sys, pandas; from sklearn.naive_bayes import GaussianNB; t = pandas.read_csv(sys.argv[1]);"
        "y = t.pop('species'); print(GaussianNB(var_smoothing=0).fit(t, y).theta_[0, 0])"
    )
    peer_seconds, output = bench.best(lambda: subprocess.check_output([sys.executable, "-c", script, table]))
    model = bench.model("species ~ categorical()\nothers | species ~ normal()\n")
    seconds, _ = bench.best(lambda: bench.run("fit", model, table, "-o", "fitted.json"))
    bench.run("show", "fitted.json", "--format", "csv", "-o", "weights.csv")
    mean = pl.read_csv(bench.folder / "weights.csv").filter(pl.col("parameter") == "mean")["estimate"][0]
    gap = abs(mean - float(output))
    yield Row("Iris, whole process", "Python, pandas, scikit-learn", peer_seconds, seconds, 80, gap, 1e-9)


SHAPED: list[Callable[..., Iterator[Row]]] = [
    from_the_file, naive_bayes, shared_covariance, full_covariances, logistic, softmax
]
FIXED = [adult, iris]
