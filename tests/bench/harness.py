"""Times gdm and its peers, and holds a row of the result."""

import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Row:
    work: str
    peer: str
    peer_seconds: float
    gdm_seconds: float
    goal: float
    disagreement: float  # between the two answers
    allowed: float
    remark: str = ""


@dataclass
class Bench:
    gdm: Path
    folder: Path
    data: Path
    repeats: int

    def best(self, work: Callable[[], Any]) -> tuple[float, Any]:
        """The least time of the repeats, and the last result."""
        times = []
        for _ in range(self.repeats):
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
        return min(times), result

    def fastest(self, peers: dict[str, Callable[[], Any]]) -> tuple[str, float, Any]:
        runs = [(name, *self.best(work)) for name, work in peers.items()]
        return min(runs, key=lambda run: run[1])

    def run(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        done = subprocess.run([self.gdm, *map(str, arguments)], cwd=self.folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return done

    def compute(self, *arguments: object) -> float:
        """gdm's least time with the table already in memory."""
        runs = [self.run(*arguments, "--timings") for _ in range(self.repeats)]
        return float(min(json.loads(run.stderr.splitlines()[-1])["compute"] for run in runs))

    def model(self, text: str) -> str:
        (self.folder / "model.gdm").write_text(text)
        return "model.gdm"

    def fit(self, text: str, table: Path) -> float:
        return self.compute("fit", self.model(text), table, "-o", "fitted.json")

    def metrics(self, table: Path) -> dict[str, float]:
        return dict(json.loads(self.run("eval", "fitted.json", table, "--json").stdout))

    def peak_megabytes(self, *arguments: object) -> float:
        """Measured by GNU time: a child of this process would inherit the peers' peak."""
        command = ["time", "-f", "%M", str(self.gdm), *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True)
        return int(done.stderr.splitlines()[-1]) * 1024 / 1e6
