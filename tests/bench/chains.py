"""A hidden Markov model against hmmlearn, and a tagger against CRFsuite."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import pycrfsuite
from hmmlearn.hmm import GaussianHMM

from harness import Bench, Row

STATES = 8
STEPS = 10


def hmm(bench: Bench, sequences: int = 1000, length: int = 1000, columns: int = 4) -> Iterator[Row]:
    random = np.random.default_rng(1)
    rows = sequences * length
    jumps = random.integers(1, STATES, rows) * (random.random(rows) < 0.1)
    x = random.normal(0, 3, (STATES, columns))[np.cumsum(jumps) % STATES] + random.normal(size=(rows, columns))
    table = bench.folder / "regimes.csv"
    cells = {f"x{j}": x[:, j] for j in range(columns)}
    pl.DataFrame({"id": np.arange(rows) // length, **cells}).write_csv(table, float_precision=6)
    lengths = [length] * sequences

    def hmmlearn() -> GaussianHMM:
        return GaussianHMM(STATES, n_iter=STEPS, tol=-np.inf, implementation="scaling", random_state=0).fit(x, lengths)

    peer_seconds, peer = bench.best(hmmlearn)
    model = f"sequence id\nlatent s ~ markov(levels = {STATES})\nx* | s ~ normal()\n"
    seconds = bench.fit(model + f"fit em(iterations = {STEPS}, tolerance = 0, restarts = 1)\n", table)
    # The starts differ, so only a likelihood below the peer's counts.
    gap = max(bench.metrics(table)["log_likelihood"] / peer.score(x, lengths) - 1, 0)
    work = f"HMM, {sequences:,} sequences of {length:,} x {columns}, {STATES} states, {STEPS} steps"
    yield Row(work, "hmmlearn (scaling)", peer_seconds, seconds, 15, gap, 1e-3)


def attributes(words: list[str]) -> list[list[str]]:
    before: list[list[str]] = [[]]
    before += [[f"before={word}"] for word in words]
    return [["bias", f"lower={word.lower()}", f"end={word[-3:]}", *lag] for word, lag in zip(words, before)]


def crf(bench: Bench) -> Iterator[Row]:
    train, test = (bench.data / "reference" / f"ewt_{part}.csv" for part in ("dev", "test"))
    train_sentences, test_sentences = (
        [(attributes(rows["word"].to_list()), rows["upos"].to_list()) for rows in frame.partition_by("sentence")]
        for frame in (pl.read_csv(train), pl.read_csv(test))
    )
    path = str(bench.folder / "tagger.crfsuite")

    def crfsuite() -> None:
        # The same model: a weight for every pair, and the penalty of a standard normal prior.
        settings = {"c1": 0, "c2": 0.5, "feature.possible_states": True, "feature.possible_transitions": True}
        trainer = pycrfsuite.Trainer(params=settings, verbose=False)
        for inputs, tags in train_sentences:
            trainer.append(inputs, tags)
        trainer.train(path)

    peer_seconds, _ = bench.best(crfsuite)
    tagger = pycrfsuite.Tagger()
    tagger.open(path)
    accuracy = float(np.mean([a == b for inputs, tags in test_sentences for a, b in zip(tagger.tag(inputs), tags)]))
    model = "upos ~ crf(linear(lower(word), suffix(word, 3), lag(word, 1), weights ~ normal(0, 1)))\n"
    seconds = bench.fit("sequence sentence\n" + model, train)
    own = bench.metrics(test)["accuracy"]
    remark = f"accuracy {own:.4f} against {accuracy:.4f}"
    yield Row("CRF tagger, English Web Treebank", "CRFsuite", peer_seconds, seconds, 4, accuracy - own, 0.004, remark)
