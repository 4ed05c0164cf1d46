#include <fmt/format.h>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

class Ordinal : public Workspace {
 protected:
  Ordinal() {
    for (int i = 0; i < 60; ++i) {
      const double x = i * 7 % 20 / 4.0 - 2;
      const double y = std::floor((x + i % 3 * 0.5 + (i * 13 % 11 - 5) * 0.5) / 1.5) + 2;
      csv += fmt::format("{},{},{}\n", x, i % 3, std::clamp(y, 0.0, 3.0));
    }
  }

  double log_likelihood(const Model& model) {
    double sum = 0;
    for (const double each : score(model, csv)) sum += each;
    return sum;
  }

  std::string csv = "x,g,y\n";  // y has 7, 14, 13 and 26 rows at its four levels
};

TEST_F(Ordinal, CutsAreTheLogOddsOfCumulativeShares) {
  for (const double fixed_score : {0, 3}) {
    const Model model = fit(fixed_score == 0 ? "y ~ ordinal()" : "y ~ ordinal(score = 3)", csv);
    EXPECT_THAT(
        model.factors[0].values[1].numbers,
        near({fixed_score + std::log(7. / 53), fixed_score + std::log(21. / 39), fixed_score + std::log(34. / 26)},
             1e-12));
  }
}

// statsmodels' OrderedModel, here and in the next test.
TEST_F(Ordinal, RegressionMatchesStatsmodels) {
  const Model model = fit("y ~ ordinal(score = linear(x))", csv);
  EXPECT_NEAR(estimate(model, "", "x"), 0.8989801935, 1e-6);
  EXPECT_NEAR(log_likelihood(model), -65.43616622097764, 1e-9);
  EXPECT_NEAR(predict(model, "x\n0\n", "p_0")[0], 1 / (1 + std::exp(2.2199223189)), 1e-7);
}

TEST_F(Ordinal, SharedCutsAreProportionalOdds) {
  const Model model = fit("y | g ~ ordinal(shared cuts)", csv);
  const std::vector<double>& scores = model.factors[0].values[0].numbers;
  EXPECT_NEAR(scores[1] - scores[0], 0.5018943977, 1e-5);
  EXPECT_NEAR(scores[2] - scores[0], 0.8152508284, 1e-5);
  EXPECT_NEAR(log_likelihood(model), -76.046047599804, 1e-8);
}

TEST_F(Ordinal, FixedCutsLeaveTheScore) {
  const Model model = fit("y ~ ordinal(cuts = [1])", "y\n1\n2\n2\n2\n");
  EXPECT_NEAR(estimate(model, "score"), 1 + std::log(3), 1e-6);
}

TEST_F(Ordinal, LevelsWithoutRowsKeepTheCutsIncreasing) {
  const Model model = fit("category(y, levels = [1, 2, 3, 4, 5]) ~ ordinal()", "y\n2\n4\n4\n4\n");
  const std::vector<double>& cuts = model.factors[0].values[1].numbers;
  EXPECT_EQ(std::ranges::adjacent_find(cuts, std::greater_equal()), cuts.end());
  EXPECT_THAT(score(model, "y\n2\n4\n"), near({std::log(0.25), std::log(0.75)}, 1e-9));
}

TEST_F(Ordinal, RefusesCutsOutOfOrder) {
  EXPECT_THAT(error_of([&] { fit("y ~ ordinal(0, cuts = [1, 0, 2])", csv); }), HasSubstr("'cuts' must rise"));
}

}  // namespace
}  // namespace gdm::test
