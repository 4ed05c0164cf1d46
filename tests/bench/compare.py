"""Runs gdm and its peers side by side, checks that their answers agree, and prints the ratios."""

import argparse
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import chains
import classifiers
import mixtures
import networks
import parsing
import regressions
import sampling
import scripting
import text
import topics
import trees
import univariate
from harness import Bench, Row
from tables import Shape

Work = Callable[..., Iterator[Row]]


def by_name(*works: Work) -> dict[str, Work]:
    return {work.__name__: work for work in works}


SHAPED = by_name(*classifiers.SHAPED, *regressions.SHAPED, trees.tree, trees.boost, trees.svm)
FIXED = {
    **by_name(*classifiers.FIXED, mixtures.mixture, text.text, univariate.univariate, sampling.nuts),
    **by_name(scripting.scripting, chains.hmm, chains.crf, topics.topics, parsing.parsing),
    **by_name(trees.boost_fashion, networks.mlp, networks.mlp_fashion, networks.rbm),
}
PEERS = ["scikit-learn", "scikit-learn-intelex", "glum", "pomegranate", "polars", "scipy", "cmdstanpy"]
PEERS += ["hmmlearn", "python-crfsuite", "nltk"]


def print_row(row: Row) -> None:
    ratio = row.peer_seconds / row.gdm_seconds
    remarks = [
        row.remark,
        "below the goal" if ratio < row.goal else "",
        "" if row.disagreement <= row.allowed else f"ANSWERS DIFFER by {row.disagreement:.1e}",
    ]
    cells = [row.work, row.peer, f"{row.peer_seconds:.3g}", f"{row.gdm_seconds:.3g}", f"{ratio:.1f}x", f"{row.goal:g}x"]
    print("| " + " | ".join([*cells, "; ".join(filter(None, remarks))]) + " |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", help="by default all of: " + ", ".join([*SHAPED, *FIXED]))
    parser.add_argument("--gdm", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="for the tables that are made")
    parser.add_argument("--data", type=Path, required=True, help="holds open/ and reference/")
    parser.add_argument("--shape", type=int, nargs=3, metavar=("ROWS", "COLUMNS", "CLASSES"))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.gdm.resolve(), args.folder.resolve(), args.data.resolve(), args.repeats)

    print(", ".join(f"{name} {version(name)}" for name in PEERS))
    print("| Work | Peer | Peer, s | gdm, s | Ratio | Goal | |\n|---|---|---|---|---|---|---|")
    agreed = True
    for name in args.works or [*SHAPED, *([] if args.shape else FIXED)]:
        for row in {**SHAPED, **FIXED}[name](bench, *([Shape(*args.shape)] if args.shape and name in SHAPED else [])):
            print_row(row)
            agreed = agreed and row.disagreement <= row.allowed
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
