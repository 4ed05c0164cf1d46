#include <fmt/format.h>

#include <map>
#include <sstream>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using Texts = std::vector<std::string>;
using Rules = std::map<std::string, double>;

Texts split(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string csv_of(const Texts& cells) { return fmt::format("s\n{}\n", fmt::join(cells, "\n")); }

struct Derivation {
  std::string tree;
  double p = 1;
  Texts rules = {};
};

/// Every way in which the symbols and quoted words of `row` yield `words`. The rules have no unary cycle.
std::vector<Derivation> enumerate(const Rules& rules, std::span<const std::string> row,
                                  std::span<const std::string> words) {
  std::vector<Derivation> all;
  if (row.size() > 1) {
    for (std::size_t cut = 1; cut + row.size() - 1 <= words.size(); ++cut) {
      for (const Derivation& head : enumerate(rules, row.first(1), words.first(cut))) {
        for (Derivation& rest : enumerate(rules, row.subspan(1), words.subspan(cut))) {
          rest.rules.insert(rest.rules.end(), head.rules.begin(), head.rules.end());
          all.push_back({head.tree + ' ' + rest.tree, head.p * rest.p, rest.rules});
        }
      }
    }
    return all;
  }
  if (words.size() == 1 && row[0] == "'" + words[0] + "'") return {{words[0]}};
  for (const auto& [name, p] : rules) {
    if (!name.starts_with(row[0] + " -> ")) continue;
    const Texts tokens = split(name);
    for (Derivation& below : enumerate(rules, std::span(tokens).subspan(2), words)) {
      below.rules.push_back(name);
      all.push_back({"(" + row[0] + ' ' + below.tree + ")", p * below.p, below.rules});
    }
  }
  return all;
}

double total_of(const std::vector<Derivation>& all) {
  double sum = 0;
  for (const Derivation& each : all) sum += each.p;
  return sum;
}

/// Ambiguous, with unary rules, long rules that begin alike, and words inside long rules.
const Rules tangle = {{"S -> S A", 0.21}, {"S -> A B A", 0.17}, {"S -> A B A S", 0.07}, {"S -> 'a' S 'b'", 0.13},
                      {"S -> A", 0.42},   {"A -> B", 0.23},     {"A -> 'a'", 0.58},     {"A -> B S", 0.19},
                      {"B -> 'b'", 0.61}, {"B -> 'a'", 0.28},   {"B -> 'b' 'a'", 0.11}};

Texts sentences_of_a_and_b(int longest) {
  Texts all = {"a", "b"};
  for (std::size_t i = 0; std::ssize(split(all[i])) < longest; ++i)
    all.insert(all.end(), {all[i] + " a", all[i] + " b"});
  return all;
}

class Grammars : public Workspace {
 protected:
  Model written(const Rules& rules, const std::string& options = "") {
    std::string items = "\"-> S\": 1";
    for (const auto& [name, p] : rules) items += fmt::format(", \"{}\": {}", name, p);
    return fixed("s ~ pcfg(rules = {" + items + "}" + options + ")");
  }

  static Texts texts(const Table& table) {
    Texts cells;
    for (std::int64_t row = 0; row < table.rows; ++row) cells.emplace_back(table.columns.back()->text(row));
    return cells;
  }

  Texts parses(const Model& model, const Texts& cells) {
    Dataset data = table(csv_of(cells));
    return texts(engine.predict(model, data, {.hidden = true}));
  }

  static Rules rules_of(const Model& model) {
    const Value& value = model.factors.back().values[0];
    Rules rules;
    for (std::size_t r = 0; r < value.size; ++r) rules[value.names[r]] = value.numbers[r];
    return rules;
  }
};

TEST_F(Grammars, ProbabilitiesAndBestParsesMatchEnumeration) {
  const Model model = written(tangle);
  const Texts sentences = sentences_of_a_and_b(4);
  const std::vector<double> scores = score(model, csv_of(sentences));
  const Texts best = parses(model, sentences);
  const std::vector<double> tree_scores = score(model, csv_of(best));
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    const std::vector<Derivation> all = enumerate(tangle, Texts{"S"}, split(sentences[i]));
    EXPECT_NEAR(scores[i], std::log(total_of(all)), 1e-12) << sentences[i];
    const auto found = std::ranges::find(all, best[i], &Derivation::tree);
    ASSERT_NE(found, all.end()) << best[i];
    EXPECT_NEAR(found->p / std::ranges::max(all, {}, &Derivation::p).p, 1, 1e-12) << best[i];
    EXPECT_NEAR(tree_scores[i], std::log(found->p), 1e-12);
  }
}

TEST_F(Grammars, UnaryCyclesAreSummed) {
  // s = 0.5 a + 0.1 s + [x] 0.4 and a = 0.3 s + [y] 0.7
  const Model model =
      written({{"S -> A", 0.5}, {"S -> S", 0.1}, {"S -> 'x'", 0.4}, {"A -> S", 0.3}, {"A -> 'y'", 0.7}});
  EXPECT_THAT(score(model, "s\nx\ny\n"), near({std::log(0.4 / 0.75), std::log(0.35 / 0.75)}, 1e-12));
  EXPECT_THAT(parses(model, {"y", "(S (A (S x)))", "x y"}), ElementsAre("(S (A y))", "(S x)", ""));

  const Model trapped = written({{"S -> A", 0.5}, {"S -> 'x'", 0.5}, {"A -> B", 1}, {"B -> A", 1}});
  EXPECT_THAT(score(trapped, "s\nx\nx x\n"), ElementsAre(std::log(0.5), -infinity));
  EXPECT_THAT(texts(engine.sample(trapped, {.rows = 20})), Each("x"));
}

TEST_F(Grammars, LongSentencesDoNotUnderflow) {
  // There are Catalan(n - 1) binary trees.
  const double n = 90;
  const Model model = written({{"S -> S S", 0.1}, {"S -> 'a'", 1e-6}, {"S -> 'b'", 0.899999}});
  const double trees = std::lgamma(2 * n - 1) - std::lgamma(n) - std::lgamma(n + 1);
  EXPECT_THAT(score(model, fmt::format("s\n{}\n", fmt::join(Texts(n, "a"), " "))),
              near({trees + (n - 1) * std::log(0.1) + n * std::log(1e-6)}, 1e-9));

  std::string different;
  for (int i = 0; i < 150; ++i) different += fmt::format(" w{}", i);
  const Model learned =
      fit(R"(s ~ pcfg(start = ["S -> W S", "S -> W"], max_length = 150, smoothing = 0, restarts = 1))",
          csv_of({different}));
  EXPECT_NEAR(rules_of(learned).at("S -> W"), 1.0 / 150, 1e-12);
  EXPECT_NEAR(rules_of(learned).at("W -> 'w7'"), 1.0 / 150, 1e-12);
}

TEST_F(Grammars, TreesGiveRelativeFrequencies) {
  const std::string csv = "s,w\n(S (N dogs) (V chase) (N cats)),3\n( (S (N cats) (V sleep)) ),1\n(S x),0\n,1\n";
  const Model model = fit("weight w\ns ~ pcfg(smoothing = 0)", csv);
  const Rules expected = {{"-> S", 0.75},           {"-> ROOT", 0.25},      {"ROOT -> S", 1},
                          {"S -> N V N", 0.75},     {"S -> N V", 0.25},     {"N -> 'dogs'", 3.0 / 7},
                          {"N -> 'cats'", 4.0 / 7}, {"V -> 'chase'", 0.75}, {"V -> 'sleep'", 0.25}};
  EXPECT_EQ(rules_of(model), expected);
  Engine::save(model, folder / "m.json");
  EXPECT_THAT(
      score(engine.load(folder / "m.json"), "s\n(S (N dogs) (V sleep))\n(S (V sleep))\n(S (N owls) (V sleep))\n"),
      ElementsAre(::testing::DoubleNear(std::log(0.75 * 0.25 * 3 / 7 * 0.25), 1e-12), -infinity, -infinity));
}

TEST_F(Grammars, UnknownWordsAreTaggedByTheirSpelling) {
  Texts trees;
  for (const char* stem : {"a", "b", "c", "d", "e"})
    trees.insert(trees.end(), {fmt::format("(S (V {}aaing))", stem), fmt::format("(S (Name A{}))", stem)});
  const Model model = fit("s ~ pcfg(smoothing = 1)", csv_of(trees));
  EXPECT_THAT(parses(model, {"zooming", "Zed"}), ElementsAre("(S (V zooming))", "(S (Name Zed))"));
  // V has 5 words with 1 + 1 each, 5 for their class, and half a count for each of the three classes.
  EXPECT_THAT(score(model, "s\n(S (V zooming))\n(S (V x))\n"),
              near({std::log(0.5 * 5.5 / 16.5), std::log(0.5 * 0.5 / 16.5)}, 1e-12));
  EXPECT_THAT(texts(engine.sample(model, {.rows = 100})), Each(::testing::AnyOfArray(trees)));
}

TEST_F(Grammars, InsideOutsideEndsWhereEnumeratedCountsAgree) {
  Texts names = {"\"-> S\""};
  for (const auto& [name, p] : tangle) names.push_back('"' + name + '"');
  const Texts sentences = {"a", "a b", "a a b", "b a", "b a", "a b a b", "b b a"};
  const std::string line = "s ~ pcfg(start = [{}], smoothing = 0, restarts = 1, tolerance = 1e-14, iterations = 5000)";
  const Rules learned = rules_of(fit(fmt::format(fmt::runtime(line), fmt::join(names, ", ")), csv_of(sentences)));
  Rules counts;
  Rules totals;
  for (const std::string& sentence : sentences) {
    const std::vector<Derivation> all = enumerate(learned, Texts{"S"}, split(sentence));
    for (const Derivation& each : all) {
      for (const std::string& name : each.rules) {
        counts[name] += each.p / total_of(all);
        totals[split(name)[0]] += each.p / total_of(all);
      }
    }
  }
  EXPECT_GE(counts.size(), 5);
  for (const auto& [name, uses] : counts) EXPECT_NEAR(learned.at(name), uses / totals[split(name)[0]], 1e-5) << name;
}

TEST_F(Grammars, TreesAndSentencesTeachTogether) {
  // Only the tree says anything about the cycle, and the likelihood q (1 - q) is highest at a half.
  const Rules rules = rules_of(fit("s ~ pcfg(smoothing = 0, tolerance = 1e-14)", "s\n(S (S a))\nb\nb\na\n"));
  EXPECT_NEAR(rules.at("S -> S"), 0.5, 1e-5);
  EXPECT_NEAR(rules.at("S -> 'b'"), 0.25, 1e-5);
}

TEST_F(Grammars, NestingIsFoundInPlainSentences) {
  Texts sentences(8, "a b");
  sentences.insert(sentences.end(), 4, "a a b b");
  sentences.insert(sentences.end(), {"a a a b b b", "a a a b b b", "a a a a b b b b"});
  write("t.csv", csv_of(sentences));
  write("m.gdm", "s ~ pcfg(symbols = 5, smoothing = 0)");
  ASSERT_EQ(shell("gdm fit m.gdm t.csv -o 1.json --threads 1 && gdm fit m.gdm t.csv -o 3.json --threads 3 && "
                  "cmp 1.json 3.json")
                .status,
            0);
  const std::vector<double> scores = score(engine.load(folder / "1.json"), "s\na b\na a b b\na a b\nb a\n");
  EXPECT_THAT(std::span(scores).first(2), near({std::log(8.0 / 15), std::log(4.0 / 15)}, 0.15));
  EXPECT_THAT(std::span(scores).last(2), Each(::testing::Lt(-10)));
}

TEST_F(Grammars, EachClassHasItsOwnProbabilities) {
  const Model model =
      fit("c ~ categorical()\ns | c ~ pcfg(smoothing = 1)", "c,s\nx,(S a)\nx,(S a)\ny,(S b)\ny,(S b)\n");
  EXPECT_THAT(predict(model, "s\na\n(S b)\nnew\n", "p_x"), near({0.75, 0.25, 0.5}, 1e-12));
}

TEST_F(Grammars, DrawsFollowTheRulesAndEndEvenIfTheGrammarDoesNot) {
  // With probability 8/9 this grammar never ends. One, two and three words have 0.1, 0.009 and 0.00162.
  const Rules rules = {{"S -> S S", 0.9}, {"S -> 'a'", 0.1}};
  const Texts drawn = texts(engine.sample(written(rules, ", max_length = 3"), {.rows = 20'000}));
  EXPECT_THAT(drawn, Each(::testing::AnyOf("a", "a a", "a a a")));
  EXPECT_NEAR(std::ranges::count(drawn, "a a") / 20'000.0, 0.009 / 0.11062, 0.006);
  EXPECT_THAT(texts(engine.sample(written(rules, ", max_length = 2, trees = true"), {.rows = 50})),
              Each(::testing::AnyOf("(S a)", "(S (S a) (S a))")));
  EXPECT_THAT(error_of([&] { std::ignore = engine.sample(written({{"S -> S 'a'", 1}}), {}); }),
              HasSubstr("no sentence that ends"));
}

TEST_F(Grammars, FaultyCellsAreNamed) {
  const Model model = written(tangle, ", max_length = 3");
  for (const auto& [cell, cause] : std::map<std::string, std::string>{{"(S (A a)", "unbalanced"},
                                                                      {"S (A a))", "unbalanced"},
                                                                      {"(S a) (S b)", "outside the tree"},
                                                                      {")S a(", "outside the tree"},
                                                                      {"(S (A) a)", "is empty"},
                                                                      {"(S ((A a)))", "no label"},
                                                                      {"(<S> a)", "read as a word"},
                                                                      {"a a a a", "at most 3"}}) {
    const Texts cells = {"(S a)", cell};
    const auto names_it = AllOf(HasSubstr("t.csv:3: s:"), HasSubstr(cause));
    EXPECT_THAT(error_of([&] { fit("s ~ pcfg(max_length = 3)", csv_of(cells)); }), names_it);
    EXPECT_THAT(error_of([&] { score(model, csv_of(cells)); }), names_it);
    EXPECT_THAT(error_of([&] { parses(model, cells); }), names_it);
  }
}

TEST_F(Grammars, FaultyRulesAreNamed) {
  EXPECT_THAT(error_of([&] { written({{"S -> 'a'", 0.9}}); }), HasSubstr("the rules for S sum to 0.9"));
  EXPECT_THAT(error_of([&] { written({{"S -> dog", 1}}); }), HasSubstr("write 'dog'"));
  EXPECT_THAT(error_of([&] { written({{"S ->", 1}}); }), HasSubstr("is not a rule"));
  EXPECT_THAT(error_of([&] { written({{"S -> 'a'", 0.5}, {"S  -> 'a'", 0.5}}); }), HasSubstr("there twice"));
}

}  // namespace
}  // namespace gdm::test
