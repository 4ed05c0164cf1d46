"""The workload of topics."""

import io
from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from harness import Bench, Row

TOPICS = 20


def perplexity(words: np.ndarray, documents: np.ndarray) -> float:
    """Of a random half of each document, given the shares that the other half suggests. `words` is topics by words."""
    words = words / words.sum(axis=1, keepdims=True)
    seen = np.random.default_rng(0).binomial(documents, 0.5)
    shares = np.ones((len(documents), TOPICS))
    for _ in range(200):
        shares = shares * ((seen / (shares @ words)) @ words.T) + 1 / TOPICS
        shares /= shares.sum(axis=1, keepdims=True)
    return float(np.exp(-np.average(np.log(shares @ words), weights=documents - seen)))


def topics(bench: Bench) -> Iterator[Row]:
    frame = pl.read_csv(bench.data / "reference" / "reuters_lda.csv")
    held_out = pl.col("document") % 10 == 0
    train, table = frame.filter(~held_out), bench.folder / "reuters_train.csv"
    train.write_csv(table)
    vectoriser = CountVectorizer(token_pattern=r"[^\W_]+")
    counts = vectoriser.fit_transform(train["text"])
    test = vectoriser.transform(frame.filter(held_out)["text"]).toarray()

    peer = LatentDirichletAllocation(TOPICS, max_iter=50, random_state=0)
    peer_seconds, fitted = bench.best(lambda: peer.fit(counts))
    seconds = bench.fit(f"words(text) ~ topics(k = {TOPICS}, top = {counts.shape[1]})\n", table)
    shown = pl.read_csv(io.StringIO(bench.run("show", "fitted.json", "--format", "csv").stdout), infer_schema=False)
    words = np.zeros_like(fitted.components_)
    for topic, word, p in shown.select("parameter", "term", "estimate").iter_rows():
        words[int(topic.removeprefix("topic_")) - 1, vectoriser.vocabulary_[word]] = float(p)

    ours, theirs = perplexity(words, test), perplexity(fitted.components_, test)
    remark = f"held-out perplexity {ours:.0f}, against {theirs:.0f}"
    yield Row("20 topics, Reuters", "scikit-learn, 50 passes", peer_seconds, seconds, 4, ours / theirs - 1, 0, remark)
