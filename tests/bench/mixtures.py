"""A Gaussian mixture: twenty steps of EM, scoring, and drawing."""

import warnings
from collections.abc import Iterator

import numpy as np
import polars as pl
import torch
from pomegranate.distributions import Normal
from pomegranate.gmm import GeneralMixtureModel
from sklearn.mixture import GaussianMixture

from harness import Bench, Row
from tables import Shape, arrays, gaussian_classes

SHAPE = Shape(200_000, 16, 16)
STEPS = 20
DRAWS = 1_000_000


def fitted_by_gdm(bench: Bench) -> GaussianMixture:
    """scikit-learn's mixture with gdm's parameters, so that both score and draw from the same model."""
    bench.run("show", "fitted.json", "--format", "csv", "-o", "weights.csv")
    rows = pl.read_csv(bench.folder / "weights.csv", infer_schema_length=None)
    values = {name: rows.filter(pl.col("parameter") == name)["estimate"].to_numpy() for name in ("p", "mean", "cov")}
    peer = GaussianMixture(SHAPE.classes)
    peer.weights_ = values["p"]
    peer.means_ = values["mean"].reshape(SHAPE.classes, -1)
    peer.covariances_ = values["cov"].reshape(SHAPE.classes, SHAPE.columns, -1)
    peer.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(peer.covariances_)).transpose(0, 2, 1)
    return peer


def mixture(bench: Bench) -> Iterator[Row]:
    warnings.simplefilter("ignore")  # twenty steps do not converge, on purpose
    table = gaussian_classes(bench.folder, SHAPE)
    x, _ = arrays(table)
    single = torch.tensor(x, dtype=torch.float32)

    def pomegranate() -> GeneralMixtureModel:
        # It is handed its start, while gdm's time includes finding one.
        parts = [Normal(means=single[k].clone(), covs=torch.cov(single.T)) for k in range(SHAPE.classes)]
        return GeneralMixtureModel(parts, max_iter=STEPS, tol=-np.inf).fit(single)

    peer_seconds, peer = bench.best(pomegranate)
    model = f"latent c ~ categorical(levels = {SHAPE.classes})\nx* | c ~ mvnormal()\n"
    seconds = bench.fit(model + f"fit em(iterations = {STEPS}, tolerance = 0, restarts = 1)\n", table)
    # The starts differ, so the likelihoods agree only roughly.
    gap = abs(bench.metrics(table)["log_likelihood"] / float(peer.log_probability(single).double().sum()) - 1)
    yield Row(f"Gaussian mixture, {SHAPE}, {STEPS} steps", "pomegranate (float32)", peer_seconds, seconds, 6, gap, 1e-3)

    same = fitted_by_gdm(bench)
    peer_seconds, expected = bench.best(lambda: same.score_samples(x))
    seconds = bench.compute("score", "fitted.json", table, "-o", "scores.csv")
    gap = float(np.abs(pl.read_csv(bench.folder / "scores.csv")["log_density"].to_numpy() - expected).max())
    yield Row("The same: score", "scikit-learn", peer_seconds, seconds, 3, gap, 1e-9)

    peer_seconds, (draws, _) = bench.best(lambda: same.sample(DRAWS))
    seconds = bench.compute("sample", "fitted.json", "-n", DRAWS, "-o", "draws.csv")
    gap = float(np.abs(np.cov(pl.read_csv(bench.folder / "draws.csv").drop("c").to_numpy().T) - np.cov(draws.T)).max())
    yield Row(f"The same: {DRAWS:,} draws", "scikit-learn", peer_seconds, seconds, 3, gap, 0.03)
