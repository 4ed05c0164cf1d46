"""The benchmark's tables, written once as CSV and reused."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl


class Shape(NamedTuple):
    rows: int
    columns: int
    classes: int

    def __str__(self) -> str:
        return f"{self.rows:,} x {self.columns}, {self.classes} classes"


def gaussian_classes(folder: Path, shape: Shape) -> Path:
    """Overlapping Gaussian classes with correlated columns, to five decimals."""
    rows, columns, classes = shape
    path = folder / f"gaussian_{rows}x{columns}_{classes}.csv"
    if not path.exists():
        random = np.random.default_rng(1)
        mixing = np.eye(columns) + random.normal(size=(columns, columns)) * 0.7 / np.sqrt(columns)
        means = random.normal(size=(classes, columns)) * 1.5 / np.sqrt(columns)
        labels = random.integers(classes, size=rows)
        cells = (random.normal(size=(rows, columns)) + means[labels]) @ mixing
        table = pl.DataFrame(cells, schema=[f"x{j}" for j in range(columns)]).with_columns(y=labels)
        table.write_csv(path.with_suffix(".part"), float_precision=5)
        path.with_suffix(".part").rename(path)
    return path


def responses(folder: Path, shape: Shape, family: str) -> Path:
    """Correlated columns, a fifth of which move a normal, Poisson or gamma response."""
    rows, columns, _ = shape
    path = folder / f"{family}_{rows}x{columns}.csv"
    if not path.exists():
        random = np.random.default_rng(2)
        mixing = np.eye(columns) + random.normal(size=(columns, columns)) * 0.7 / np.sqrt(columns)
        cells = (random.normal(size=(rows, columns)) @ mixing).round(5)
        weights = random.normal(size=columns) * (np.arange(columns) % 5 == 0) / np.sqrt(columns)
        score = 1 + cells @ weights
        draw = {
            "normal": lambda: random.normal(score),
            "poisson": lambda: random.poisson(np.exp(score)),
            "gamma": lambda: random.gamma(3, np.exp(score) / 3) + 1e-5,
        }[family]
        table = pl.DataFrame(cells, schema=[f"x{j}" for j in range(columns)]).with_columns(y=draw())
        table.write_csv(path.with_suffix(".part"), float_precision=5)
        path.with_suffix(".part").rename(path)
    return path


def repeated(folder: Path, source: Path, times: int) -> Path:
    """The rows of a CSV file, several times over."""
    path = folder / f"{source.stem}_x{times}.csv"
    if not path.exists():
        header, body = source.read_text().split("\n", 1)
        path.write_text(header + "\n" + body * times)
    return path


def arrays(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and the column `y` of a table of numbers."""
    table = pl.read_csv(path)
    return table.drop("y").to_numpy(order="c"), table["y"].to_numpy()
