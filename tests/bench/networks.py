"""The workloads of networks. Both sides train until they have the same quality on rows that neither has seen."""

import gzip
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit, logsumexp
from sklearn.neural_network import BernoulliRBM, MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harness import Bench, Row

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
Split = tuple[np.ndarray, np.ndarray]


def fashion(part: str, rows: int) -> Split:
    images = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    x = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784)
    return x[:rows], np.frombuffer(labels, np.uint8, offset=8)[:rows]


def split_of(table: Path, target: str) -> Split:
    frame = pl.read_csv(table, infer_schema_length=None)
    return frame.drop(target).to_numpy(), frame[target].to_numpy()


def written(bench: Bench, name: str, split: Split) -> Path:
    frame = pl.DataFrame(split[0], schema=[f"x{i}" for i in range(split[0].shape[1])], orient="row")
    frame.with_columns(y=pl.Series(split[1])).write_csv(bench.folder / name)
    return bench.folder / name


def perceptron(bench: Bench, name: str, train: Split, test: Split, early_stopping: bool) -> Iterator[Row]:
    """Each side stops by its own rule. gdm's accuracy may fall short by the standard error of the peer's."""
    peer = make_pipeline(StandardScaler(), MLPClassifier((100,), early_stopping=early_stopping, random_state=0))
    x = train[0].astype(float)
    peer_seconds, _ = bench.best(lambda: peer.fit(x, train[1]))
    expected = peer.score(test[0], test[1])
    model = "y ~ categorical(p = softmax(mlp(others, hidden = [100])))\n"
    seconds = bench.fit(model, written(bench, "train.csv", train))
    accuracy = bench.metrics(written(bench, "test.csv", test))["accuracy"]
    error = np.sqrt(expected * (1 - expected) / len(test[1]))
    remark = f"accuracy {accuracy:.4f}, the peer's {expected:.4f}"
    yield Row(f"mlp, {name}", "scikit-learn", peer_seconds, seconds, 2, expected - accuracy, error, remark)


def mlp(bench: Bench) -> Iterator[Row]:
    for name, folder, target in [("digits", "open", "digit"), ("spam", "reference", "type")]:
        train, test = (split_of(bench.data / folder / f"{name}_{part}.csv", target) for part in ["train", "test"])
        yield from perceptron(bench, name, train, test, early_stopping=False)


def mlp_fashion(bench: Bench, rows: int = 60_000) -> Iterator[Row]:
    once = Bench(bench.gdm, bench.folder, bench.data, repeats=1)
    return perceptron(once, "Fashion-MNIST", fashion("train", rows), fashion("t10k", rows), early_stopping=True)


def log_likelihood(a: np.ndarray, b: np.ndarray, w: np.ndarray, x: np.ndarray) -> float:
    """The mean over the rows x, for visible biases a and hidden biases b, by annealed importance sampling."""
    random = np.random.default_rng(0)
    base = logit((x.sum(0) + 1) / (len(x) + 2))
    v = 1.0 * (random.random((50, len(a))) < expit(base))
    logs = np.full(len(v), np.logaddexp(0, base).sum() + len(b) * np.log(2))
    heats = np.linspace(0, 1, 2000)
    for old, new in zip(heats, heats[1:]):
        odds = b + v @ w
        logs += (new - old) * v @ (a - base) + (np.logaddexp(0, new * odds) - np.logaddexp(0, old * odds)).sum(1)
        h = 1.0 * (random.random(odds.shape) < expit(new * odds))
        v = 1.0 * (random.random(v.shape) < expit(base + new * (a - base + h @ w.T)))
    return float(np.mean(x @ a + np.logaddexp(0, b + x @ w).sum(1)) - logsumexp(logs) + np.log(len(v)))


def machine(bench: Bench, name: str, train: Split, test: np.ndarray, epochs: int) -> Iterator[Row]:
    """The peer gets the best of three rates, and gdm twice the steps until it scores as well."""
    runs = []
    for rate in [0.1, 0.03, 0.01]:
        start = time.perf_counter()
        peer = BernoulliRBM(64, learning_rate=rate, n_iter=epochs, random_state=0).fit(train[0].astype(float))
        peer_seconds = time.perf_counter() - start
        score = log_likelihood(peer.intercept_visible_, peer.intercept_hidden_, peer.components_.T, test)
        runs.append((score, peer_seconds))
    expected, peer_seconds = max(runs)
    table = written(bench, "train.csv", train)
    for steps in 250 * 2 ** np.arange(7):
        seconds = bench.fit(f"x* ~ rbm(hidden = 64, steps = {steps})\n", table)
        bench.run("show", "fitted.json", "--format", "csv", "-o", "weights.csv")
        shown = pl.read_csv(bench.folder / "weights.csv", schema_overrides={"estimate": pl.Float64})
        a, b, w = (
            shown.filter(pl.col("parameter") == parameter)["estimate"].to_numpy()
            for parameter in ["visible_bias", "hidden_bias", "weight"]
        )
        score = log_likelihood(a, b, w.reshape(len(a), len(b)), test)
        if score >= expected:
            break
    remark = f"log-likelihood {score:.1f} after {steps} steps, the peer's {expected:.1f}"
    yield Row(f"rbm, {name}", "scikit-learn", peer_seconds, seconds, 2, expected - score, 0, remark)


def rbm(bench: Bench, rows: int = 20_000) -> Iterator[Row]:
    train, test = (split_of(bench.data / "open" / f"digits_{part}.csv", "digit") for part in ["train", "test"])
    yield from machine(bench, "digits", (1 * (train[0] > 7), train[1]), 1.0 * (test[0] > 7), epochs=50)
    train, test = fashion("train", rows), fashion("t10k", rows)
    name = f"{rows:,} of Fashion-MNIST"
    yield from machine(bench, name, (1 * (train[0] > 127), train[1]), 1.0 * (test[0] > 127), epochs=10)
