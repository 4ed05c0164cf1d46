"""The workload of text."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

from harness import Bench, Row
from tables import repeated

SPAM_FILTER = "label ~ categorical()\nwords(text) | label ~ multinomial()\n"
# Runs of letters and digits. The few ideographs in these messages are each a word, as ICU also finds.
LETTERS_AND_DIGITS = r"[^\W_\u3000-\u9fff]+|[^\W_]"


def text(bench: Bench) -> Iterator[Row]:
    source = bench.data / "reference" / "sms_spam.csv"
    table = repeated(bench.folder, source, 100)
    frame = pl.read_csv(table)
    messages, labels = frame["text"].fill_null("").to_list(), frame["label"].to_numpy()

    def peer() -> Pipeline:
        return make_pipeline(CountVectorizer(token_pattern=LETTERS_AND_DIGITS), MultinomialNB()).fit(messages, labels)

    peer_seconds, fitted = bench.best(peer)
    seconds = bench.fit(SPAM_FILTER, table)
    bench.run("predict", "fitted.json", source, "-o", "predicted.csv")
    predicted = pl.read_csv(bench.folder / "predicted.csv").drop("label").to_numpy()
    gap = float(np.abs(predicted - fitted.predict_proba(messages[:len(predicted)])).max())
    yield Row("Text naive Bayes with tokenising, SMS x 100", "scikit-learn", peer_seconds, seconds, 15, gap, 1e-6)
