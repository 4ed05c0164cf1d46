"""The workloads of trees, boosting and support vector machines. Answers are compared by held-out accuracy.

XGBoost's own time is that of the very library that gdm loads, through Debian's Python:
scripts/setup python3-xgboost dataset-fashion-mnist
"""

import dataclasses
import gzip
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from harness import Bench, Row
from tables import Shape, arrays, gaussian_classes, responses

LIBRARY_GOAL = round(1 / 1.15, 2)
FASHION = Path("/usr/share/datasets/fashion-mnist")
XGBOOST = """
import json, sys, time, numpy, xgboost
table, settings, rounds = numpy.load(sys.argv[1]), json.loads(sys.argv[2]), int(sys.argv[3])
x, y = table["x"], table["y"]
start = time.perf_counter()
fitted = xgboost.train(settings, xgboost.DMatrix(x, y, nthread=-1), rounds)
seconds = time.perf_counter() - start
answers = fitted.predict(xgboost.DMatrix(table["test_x"])).round()
print(seconds, (answers == table["test_y"]).mean())
"""


def halves(table: Path) -> tuple[Path, Path]:
    """The first half of the rows for training, and the second for testing."""
    training, test = (table.with_name(f"{table.stem}_{part}.csv") for part in ("training", "test"))
    if not test.exists():
        rows = pl.read_csv(table)
        rows.head(len(rows) // 2).write_csv(training)
        rows.tail(len(rows) // 2).write_csv(test)
    return training, test


def classes(bench: Bench, shape: Shape) -> tuple[Path, Path]:
    return halves(gaussian_classes(bench.folder, shape._replace(rows=2 * shape.rows)))


def by_accuracy(bench: Bench, row: tuple[str, str, float, float, float], test: Path, peer_accuracy: float) -> Row:
    accuracy = bench.metrics(test)["accuracy"]
    return Row(*row, peer_accuracy - accuracy, 0.01, f"accuracy {accuracy:.4f}, the peer's {peer_accuracy:.4f}")


def tree(bench: Bench, shape: Shape = Shape(50_000, 50, 5)) -> Iterator[Row]:
    training, test = classes(bench, shape)
    x, y = arrays(training)
    peer_seconds, peer = bench.best(lambda: DecisionTreeClassifier(criterion="entropy", max_depth=8).fit(x, y))
    seconds = bench.fit("y ~ categorical(p = tree(others, depth = 8))\n", training)
    row = (f"Tree of depth 8, {shape}", "scikit-learn", peer_seconds, seconds, 5)
    yield by_accuracy(bench, row, test, peer.score(*arrays(test)))

    training, test = halves(responses(bench.folder, shape._replace(rows=2 * shape.rows), "normal"))
    x, y = arrays(training)
    peer_seconds, peer = bench.best(lambda: DecisionTreeRegressor(max_depth=8, min_samples_leaf=5).fit(x, y))
    seconds = bench.fit("y ~ normal(mean = tree(others, depth = 8))\n", training)
    x, y = arrays(test)
    excess = bench.metrics(test)["rmse"] / float(np.sqrt(np.mean((peer.predict(x) - y) ** 2))) - 1
    work = f"Regression tree of depth 8, {shape.rows:,} x {shape.columns}"
    yield Row(work, "scikit-learn", peer_seconds, seconds, 5, excess, 0.01)


def against_xgboost(bench: Bench, work: str, training: Path, test: Path, rounds: int, rate: float) -> Row:
    (x, y), (test_x, test_y) = arrays(training), arrays(test)
    np.savez(bench.folder / "arrays.npz", x=x, y=y, test_x=test_x, test_y=test_y)
    settings: dict[str, object] = {"tree_method": "hist", "max_depth": 6, "eta": rate}
    if y.max() == 1:
        density, settings = "bernoulli(p = logistic", {**settings, "objective": "binary:logistic"}
    else:
        density = "categorical(p = softmax"
        settings = {**settings, "objective": "multi:softmax", "num_class": int(y.max()) + 1}
        # XGBoost doubles the softmax's curvature, so these give it the same trees.
        settings = {**settings, "eta": 2 * rate, "lambda": 2, "min_child_weight": 2}
    command = ["/usr/bin/python3", "-I", "-c", XGBOOST, "arrays.npz", json.dumps(settings), str(rounds)]
    runs = [subprocess.check_output(command, cwd=bench.folder).split() for _ in range(bench.repeats)]
    options = f"rounds = {rounds}, rate = {rate}, depth = 6, column_share = 1, min_curvature = 1, holdout = 0"
    seconds = bench.fit(f"y ~ {density}(boost(others, {options})))\n", training)
    row = (f"Boosting, {rounds} rounds, {work}", "XGBoost", min(float(run[0]) for run in runs), seconds, LIBRARY_GOAL)
    return by_accuracy(bench, row, test, float(runs[0][1]))


def boost(bench: Bench, shape: Shape = Shape(200_000, 50, 2)) -> Iterator[Row]:
    yield against_xgboost(bench, str(shape), *classes(bench, shape), rounds=100, rate=0.1)


def svm(bench: Bench, shape: Shape = Shape(5_000, 50, 5)) -> Iterator[Row]:
    training, test = classes(bench, shape)
    x, y = arrays(training)
    peer_seconds, peer = bench.best(lambda: SVC(probability=True, random_state=0).fit(x, y))
    seconds = bench.fit("y ~ svm(others)\n", training)
    row = (f"SVM with probabilities, {shape}", "scikit-learn (LIBSVM)", peer_seconds, seconds, LIBRARY_GOAL)
    yield by_accuracy(bench, row, test, peer.score(*arrays(test)))


def fashion_table(folder: Path, part: str, rows: int) -> Path:
    path = folder / f"fashion_{part}_{rows}.csv"
    if not path.exists():
        images = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())
        labels = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())
        pixels = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784)
        table = pl.DataFrame(pixels, schema=[f"x{j}" for j in range(784)])
        table.with_columns(y=np.frombuffer(labels, np.uint8, offset=8)).head(rows).write_csv(path)
    return path


def boost_fashion(bench: Bench, rows: int = 60_000, rounds: int = 20) -> Iterator[Row]:
    tables = fashion_table(bench.folder, "train", rows), fashion_table(bench.folder, "t10k", 10_000)
    yield against_xgboost(dataclasses.replace(bench, repeats=1), "Fashion-MNIST", *tables, rounds=rounds, rate=0.3)
