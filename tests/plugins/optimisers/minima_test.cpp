// Every point method, on objectives whose minima can be checked.

#include <gtest/gtest.h>

#include <Eigen/LU>
#include <ranges>

#include "mock_regression.hpp"

namespace gdm::test {
namespace {

Termination minimise(const std::string& name, Smooth& objective, const Options& written = {}) {
  Hooked monitor;
  return method(name).minimise(objective, written, monitor);
}

Eigen::VectorXd weights_of(MockRegression& objective) {
  return Eigen::VectorXd::Map(objective.theta().data(), objective.x.rows());
}

/// Of the three weights that fit the given rows best.
template <class Rows>
Eigen::Vector3d least_squares(const MockRegression& objective, const Rows& rows) {
  Eigen::Matrix<long double, 3, 3> gram = Eigen::Matrix<long double, 3, 3>::Zero();
  Eigen::Matrix<long double, 3, 1> moments = Eigen::Matrix<long double, 3, 1>::Zero();
  for (const int row : rows) {
    const Eigen::Matrix<long double, 3, 1> x = objective.x.col(row).cast<long double>();
    gram += x * x.transpose();
    moments += x * static_cast<long double>(objective.y[row]);
  }
  return (gram.inverse() * moments).cast<double>();
}

class AnyMethod : public testing::TestWithParam<std::string> {
 protected:
  /// A gain of t for each row allows a gradient of about sqrt(2 t h), where h is a row's curvature.
  static double allowed_violation(double curvature = 4) {
    const auto described = method(GetParam()).describe().options;
    return 3 * std::sqrt(2 * std::ranges::find(described, "tolerance", &Option::name)->fallback * curvature);
  }
};

TEST_P(AnyMethod, ZeroesTheGradientOfEachFamily) {
  for (const Family family : {Family::logistic, Family::poisson, Family::normal, Family::student}) {
    for (const int rows : {12, 1000}) {
      MockRegression objective({.family = family, .rows = rows, .columns = 3, .row_weight = rows == 12 ? 1e3 : 1e-3});
      EXPECT_EQ(minimise(GetParam(), objective), Termination::converged);
      EXPECT_LT(objective.violation(), allowed_violation(10)) << static_cast<int>(family) << ' ' << rows;
    }
  }
}

TEST_P(AnyMethod, FitsCorrelatedColumnsThatLeaveLittleNoise) {
  for (const int rows : {8, 500}) {
    MockRegression objective(
        {.family = Family::normal, .rows = rows, .columns = 3, .correlation = 0.95, .noise = 0.02});
    EXPECT_EQ(minimise(GetParam(), objective), Termination::converged);
    const Eigen::Vector3d best = least_squares(objective, std::views::iota(0, rows));
    const double variance = (objective.y - objective.x.transpose() * best).squaredNorm() / rows;
    EXPECT_NEAR(objective.value() / rows, (std::log(variance) + 1) / 2, 2e-7);
  }
}

TEST_P(AnyMethod, MeetsTheLassosConditionsWithExactZeros) {
  for (const Recipe& recipe :
       {Recipe{.columns = 20, .kink = {.slope = 5}}, Recipe{.columns = 20, .kink = {.at = 0.1, .slope = 9}},
        Recipe{.columns = 20, .correlation = 0.99, .kink = {.slope = 2}},
        Recipe{.rows = 40, .columns = 100, .kink = {.slope = 1}},
        Recipe{.family = Family::normal, .columns = 20, .kink = {.slope = 40}, .bare_diagonal = true},
        Recipe{.family = Family::student, .columns = 12, .noise = 0.3, .kink = {.slope = 60}}}) {
    MockRegression objective(recipe);
    EXPECT_EQ(minimise(GetParam(), objective), Termination::converged);
    EXPECT_LT(objective.violation(), allowed_violation(10));
    EXPECT_GE(objective.zeros(), 5);
  }
}

TEST_P(AnyMethod, GoesToThePriorsModeWithoutRows) {
  MockRegression objective({.rows = 0, .columns = 4, .kink = {.at = 0.3, .slope = 2}});
  EXPECT_EQ(minimise(GetParam(), objective), Termination::converged);
  EXPECT_EQ(objective.zeros(), 3);
}

TEST_P(AnyMethod, SaysWhenItRanOutOfIterations) {
  MockRegression objective({});
  EXPECT_EQ(minimise(GetParam(), objective, options({{"iterations", 1}})), Termination::iteration_limit);
}

TEST_P(AnyMethod, ClaimsAMedianRegressionOnlyAtItsBestVertex) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    constexpr int rows = 25;
    MockRegression objective({.family = Family::laplace, .rows = rows, .columns = 3, .seed = seed});
    double least = infinity;  // the best plane passes through three rows
    for (int a = 0; a < rows; ++a) {
      for (int b = 0; b < a; ++b) {
        for (int c = 0; c < b; ++c) {
          const Eigen::Vector3d plane = least_squares(objective, std::array{a, b, c});
          least = std::min(least, (objective.y - objective.x.transpose() * plane).lpNorm<1>());
        }
      }
    }
    const bool is_first_order = GetParam() == "gd" || GetParam() == "sgd" || GetParam() == "adam";
    const bool converged = minimise(GetParam(), objective, options({{"iterations", 200}})) == Termination::converged;
    EXPECT_TRUE(converged || is_first_order);
    EXPECT_NEAR(objective.value() / rows, std::log(least / rows) + 1, converged ? 1e-9 : 0.05);
  }
}

INSTANTIATE_TEST_SUITE_P(Methods, AnyMethod, testing::Values("newton", "lbfgs", "coordinate", "gd", "sgd", "adam"),
                         [](const auto& test) { return test.param; });

TEST(Newton, GetsEveryDigitOfLeastSquaresFromFewPasses) {
  for (const double noise : {1.0, 1e-4}) {
    constexpr int rows = 60000;
    MockRegression objective(
        {.family = Family::normal, .rows = rows, .columns = 3, .correlation = 0.99, .noise = noise});
    EXPECT_EQ(minimise("newton", objective), Termination::converged);
    EXPECT_LE(objective.full_passes, 3);
    const Eigen::Vector3d best = least_squares(objective, std::views::iota(0, rows));
    EXPECT_LT((weights_of(objective) - best).cwiseQuotient(best).lpNorm<Eigen::Infinity>(), 1e-10);
  }
}

TEST(Newton, DoesNotCrawlToATinySd) {
  constexpr int rows = 12;
  MockRegression objective({.family = Family::normal, .rows = rows, .noise = 1e-6});
  EXPECT_EQ(minimise("newton", objective, options({{"iterations", 15}})), Termination::converged);
  const double squares = (objective.y - objective.x.transpose() * weights_of(objective)).squaredNorm();
  EXPECT_NEAR(objective.theta().back(), std::log(squares / rows) / 2, 1e-6);
}

TEST(Coordinate, FitsAWideLassoWithoutAWholeHessian) {
  MockRegression objective({.rows = 3000, .columns = 300, .correlation = 0, .kink = {.slope = 30}});
  EXPECT_EQ(minimise("coordinate", objective), Termination::converged);
  EXPECT_LT(objective.curvature_passes, 0.5);
  EXPECT_LT(objective.passes, 15);
  EXPECT_LT(objective.violation(), 1e-5);
}

TEST(Suitability, TheDefaultFollowsTheShapeOfTheJob) {
  const auto chosen = [](const Job& job) {
    return std::ranges::max(std::vector<std::string>{"adam", "coordinate", "em", "gd", "lbfgs", "newton", "sgd"}, {},
                            [&](const std::string& name) { return method(name).suitability(job); });
  };
  EXPECT_EQ(chosen({.rows = 1000, .parameters = 50, .largest_block = 50}), "newton");
  EXPECT_EQ(chosen({.rows = 1000, .parameters = 20000, .largest_block = 20000}), "lbfgs");
  EXPECT_EQ(chosen({.rows = 1000, .parameters = 20000, .largest_block = 20000, .kinked = true}), "lbfgs");
  EXPECT_EQ(chosen({.rows = 1000, .parameters = 800, .largest_block = 800, .kinked = true}), "coordinate");
  EXPECT_EQ(chosen({.rows = 1000, .parameters = 10, .largest_block = 10, .cheap_hessian = false}), "newton");
  EXPECT_EQ(chosen({.rows = 1000, .parameters = 100, .largest_block = 100, .cheap_hessian = false}), "lbfgs");
  EXPECT_EQ(chosen({.rows = 1000, .parameters = 10, .hidden = true}), "em");
}

}  // namespace
}  // namespace gdm::test
