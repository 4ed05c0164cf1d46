"""The workload of parsing. NLTK takes too long over the whole test split, so both sides parse a few short sentences."""

import io
import math
from collections import Counter
from collections.abc import Iterator

import polars as pl
from nltk import Nonterminal, Tree, ViterbiParser, induce_pcfg

from harness import Bench, Row

LONGEST = 25
FEW, SHORT = 5, range(6, 11)


def brackets(tree: Tree, start: int = 0) -> Counter[tuple[str, int, int]]:
    """The labelled spans below the root and above the tags."""
    found: Counter[tuple[str, int, int]] = Counter()
    for child in tree:
        end = start + len(child.leaves())
        if child.height() > 2:
            found += brackets(child, start) + Counter([(child.label(), start, end)])
        start = end
    return found


def f1(gold: list[Tree], parses: list[str | None]) -> float:
    pairs = [(brackets(tree), brackets(Tree.fromstring(parse or "(ROOT)"))) for tree, parse in zip(gold, parses)]
    return 2 * sum((a & b).total() for a, b in pairs) / sum((a + b).total() for a, b in pairs)


def parse_with_gdm(bench: Bench, trees: list[Tree]) -> tuple[float, pl.DataFrame]:
    pl.DataFrame({"tree": [" ".join(tree.leaves()) for tree in trees]}).write_csv(bench.folder / "sentences.csv")
    seconds = bench.compute("predict", "fitted.json", "sentences.csv", "--hidden", "-o", "parses.csv")
    return seconds, pl.read_csv(bench.folder / "parses.csv")


def parsing(bench: Bench) -> Iterator[Row]:
    frame = pl.read_csv(bench.data / "reference" / "gum_trees.csv")
    train, table = frame.filter(split="train"), bench.folder / "gum_train.csv"
    train.write_csv(table)
    test = [Tree.fromstring(text) for text in frame.filter(pl.col("n_words") <= LONGEST, split="test")["tree"]]
    bench.fit("tree ~ pcfg()\n", table)
    whole_seconds, parses = parse_with_gdm(bench, test)
    remark = f"all {len(test)} test sentences: {whole_seconds:.2g} s, F1 {f1(test, parses['parse'].to_list()):.3f}"

    # Both sides take the plain relative frequencies, since NLTK has nothing for unknown words.
    trees = [Tree.fromstring(text) for text in train["tree"]]
    known = {word for tree in trees for word in tree.leaves()}
    few = [tree for tree in test if len(tree.leaves()) in SHORT and known.issuperset(tree.leaves())][:FEW]
    grammar = induce_pcfg(Nonterminal("ROOT"), [rule for tree in trees for rule in tree.productions()])
    parser = ViterbiParser(grammar, max_time=None)
    peer_seconds, theirs = bench.best(lambda: [next(parser.parse(tree.leaves())) for tree in few])
    bench.fit("tree ~ pcfg(smoothing = 0)\n", table)
    seconds, parses = parse_with_gdm(bench, few)
    parses.select(tree="parse").write_csv(bench.folder / "parses.csv")
    ours = pl.read_csv(io.StringIO(bench.run("score", "fitted.json", "parses.csv").stdout))["log_density"]
    gap = max(abs(own - math.log(tree.prob())) for own, tree in zip(ours, theirs, strict=True))
    yield Row(f"Best parses of {len(few)} short GUM sentences", "NLTK", peer_seconds, seconds, 50, gap, 1e-9, remark)
