#include <set>

#include "plugins/features/feature_workspace.hpp"

namespace gdm::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::Lt;

class Bins : public FeatureWorkspace {
 protected:
  static std::string model(const std::string& options) {
    return "y ~ categorical()\nbins(x, " + options + ") | y ~ categorical()\n";
  }
  static std::string column(const std::vector<std::string>& cells) {
    std::string csv = "y,x\n";
    for (const std::string& cell : cells) csv += "a," + cell + '\n';
    return csv;
  }
  Model learn(const std::string& options, const std::vector<std::string>& cells) {
    return fit(model(options), column(cells));
  }
  /// x counts from 0, and y is one letter of `classes`.
  static std::string labelled(const std::string& classes) {
    std::string csv = "y,x\n";
    for (std::size_t x = 0; x < classes.size(); ++x) csv += classes.substr(x, 1) + ',' + std::to_string(x) + '\n';
    return csv;
  }
};

TEST_F(Bins, AValueOnAnEdgeGoesUpAndOneBeyondGoesIntoTheEndBin) {
  const Model fitted = learn("n = 3", {"0", "1", "4.5"});
  EXPECT_THAT(levels(fitted), ElementsAre("<1.5", "1.5..3", ">=3"));
  EXPECT_THAT(values(fitted, column({"-99", "1.49", "1.5", "3", "99", ""})), ElementsAre(0, 0, 1, 2, 2, empty_code));
}

TEST_F(Bins, DecimalEdgesHaveNoRoundingError) {
  const std::vector<std::string> tenths = {"0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8"};
  EXPECT_THAT(values(learn("n = 7", tenths), column(tenths)), ElementsAre(0, 1, 2, 3, 4, 5, 6, 6));
}

TEST_F(Bins, LabelsStayDistinctInANarrowRange) {
  EXPECT_THAT(levels(learn("n = 3", {"1000000000", "1000000000.75"})),
              ElementsAre("<1000000000.25", "1000000000.25..1000000000.5", ">=1000000000.5"));
  const std::vector<std::string> labels = levels(learn("n = 50", {"1", "1.000000000000001"}));
  EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), labels.size());
}

TEST_F(Bins, CountUsesQuantiles) {
  // scikit-learn: KBinsDiscretizer(4, strategy="quantile", quantile_method="averaged_inverted_cdf")
  EXPECT_THAT(levels(learn("n = 4, by = \"count\"", {"89", "1", "2", "3", "5", "8", "13", "21", "34", "55"})),
              ElementsAre("<3", "3..10.5", "10.5..34", ">=34"));
}

TEST_F(Bins, EqualEdgesMerge) {
  EXPECT_THAT(levels(learn("n = 4, by = \"count\"", {"1", "2", "2", "2", "2", "2", "2", "3"})),
              ElementsAre("<2", ">=2"));
  EXPECT_THAT(levels(learn("edges = [1, 1, 2]", {"1"})), ElementsAre("<1", "1..2", ">=2"));
}

TEST_F(Bins, EntropyKeepsOnlyCutsThatPayForThemselves) {
  // One a and five b: N H = 2.70 nats, above the cost log 5 + log 7 - 2 H = 2.65. With six b: 2.87 against 2.92.
  EXPECT_THAT(levels(fit(model("by = \"entropy\""), labelled("abbbbb"))), ElementsAre("<0.5", ">=0.5"));
  EXPECT_THAT(levels(fit(model("by = \"entropy\""), labelled("abbbbbb"))), ElementsAre("all"));
  EXPECT_THAT(levels(fit(model("by = \"entropy\""), labelled("abababababab"))), ElementsAre("all"));
}

TEST_F(Bins, EntropyMakesTheBestCutsFirstAndSkipsRowsWithoutATarget) {
  const std::string csv = labelled(std::string(10, 'a') + std::string(20, 'b') + std::string(30, 'c')) + ",9.25\n";
  EXPECT_THAT(levels(fit(model("by = \"entropy\""), csv)), ElementsAre("<9.5", "9.5..29.5", ">=29.5"));
  EXPECT_THAT(levels(fit(model("by = \"entropy\", n = 2"), csv)), ElementsAre("<29.5", ">=29.5"));
}

TEST_F(Bins, EveryRuleTreatsAWeightAsRepeatedRowsAndSurvivesSaving) {
  Random random(2, 0);
  std::string weighted = "y,x,w\na,1000,0\n";
  std::string repeated = "y,x\n";
  for (int row = 0; row < 5000; ++row) {
    const std::string cells = std::to_string(row % 3) + ',' + std::to_string(row % 3 + standard_normal(random));
    const auto copies = random() % 4;
    weighted += cells + ',' + std::to_string(copies) + '\n';
    for (auto left = copies; left > 0; --left) repeated += cells + '\n';
  }
  for (const std::string rule : {"width", "count", "entropy"}) {
    const std::string text = model("by = \"" + rule + '"');
    const Model fitted = fit(text, repeated);
    EXPECT_GT(levels(fitted).size(), 3);
    EXPECT_EQ(fit(text + "weight w", weighted).derivations[0].state, fitted.derivations[0].state) << rule;
    EXPECT_EQ(predict(reloaded(fitted), weighted, "p_1"), predict(fitted, weighted, "p_1")) << rule;
  }
}

TEST_F(Bins, ConstantAndEmptyColumnsHaveOneBin) {
  for (const std::string rule : {"width", "count", "entropy"}) {
    for (const std::string csv : {"y,x\na,7\na,7\nb,7\n", "y,x\na,\na,\nb,\n"}) {
      const Model fitted = reloaded(fit(model("by = \"" + rule + '"'), csv));
      EXPECT_THAT(levels(fitted), ElementsAre("all"));
      EXPECT_THAT(predict(fitted, "x\n9\n", "p_a"), near({2.0 / 3}, 1e-12));
    }
  }
}

TEST_F(Bins, OnlyWrittenEdgesNeedNoData) {
  EXPECT_THAT(score(fixed("bins(x, edges = [0]) ~ categorical(p = [0.25, 0.75])"), "x\n-1\n0\n"),
              near({std::log(0.25), std::log(0.75)}, 1e-12));
  EXPECT_THAT(error_of([&] { fixed("bins(x, n = 2) ~ categorical(p = [0.25, 0.75])"); }), HasSubstr("training rows"));
}

TEST_F(Bins, CanBeAParentWithGaps) {
  const Model fitted = fit("y | bins(x, n = 2) ~ categorical()", "y,x\na,0\nb,1\nb,\n");
  EXPECT_THAT(predict(reloaded(fitted), "x,z\n0,0\n1,0\n,0\n", "p_a"), near({2.0 / 3, 1.0 / 3, 1.0 / 3}, 1e-12));
}

TEST_F(Bins, InverseIsUniformWithinTheBin) {
  const Model fitted = learn("edges = [2, 3]", {"-4", "9"});
  for (const auto& [cell, low, high] : {std::tuple("-50", -4.0, 2.0), {"2", 2, 3}, {"50", 3, 9}}) {
    const std::vector<double> draws = inverted(fitted, column(std::vector<std::string>(block_rows, cell)))->numbers;
    EXPECT_THAT(draws, Each(AllOf(Ge(low), Lt(high))));
    const double quarter = low + (high - low) / 4;
    EXPECT_NEAR(std::ranges::count_if(draws, [&](double x) { return x < quarter; }), 64, 4 * std::sqrt(48));
  }
}

TEST_F(Bins, BadEdgesAreRefused) {
  for (const std::string edges : {"[2, 1]", "[]", "[\"a\"]", "[1], n = 3"})
    EXPECT_THAT(error_of([&] { learn("edges = " + edges, {"1"}); }), HasSubstr("'edges'")) << edges;
  const Model fitted = learn("n = 3", {"0", "3"});
  EXPECT_THAT(error_after_damage(fitted, "[1.0,2.0]", "[2.0,1.0]"), HasSubstr("should increase"));
  EXPECT_THAT(error_after_damage(fitted, "[1.0,2.0]", "[1.0,2.0,2.5]"), HasSubstr("should hold 2 numbers"));
}

}  // namespace
}  // namespace gdm::test
