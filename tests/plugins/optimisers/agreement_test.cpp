// Every point method on real models, whose columns are unscaled and correlated.

#include <fmt/format.h>

#include <boost/random/gamma_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <numeric>
#include <sstream>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

constexpr int rows = 400;

std::string made_up_rows() {
  std::string csv = "a,b,c,noise,w,flag,kind,count,steady,amount,level\n";
  for (int row = 0; row < rows; ++row) {
    Random random(3, row);
    const double a = standard_normal(random);
    const double b = 0.9 * a + 0.4 * standard_normal(random);
    const int c = row % 3;
    const double eta = a - 0.6 * b + 0.3 * c;
    const double blurred = eta + standard_normal(random);
    const double noise = standard_normal(random);
    const int count = boost::random::poisson_distribution<>(std::exp(blurred / 2))(random);
    const double amount = boost::random::gamma_distribution<>(3, 50 * std::exp(eta))(random);
    const double level = 1e4 + 100 * eta + standard_normal(random) / std::sqrt(random.uniform());
    csv += fmt::format("{},{},c{},{},{},{},k{},{},{},{},{}\n", 5000 + 300 * a, b / 100, c, noise, 1 + row % 4,
                       blurred > 0 ? 1 : 0, std::clamp(static_cast<int>(blurred + 1), 0, 2), count, 4 + c + row % 2,
                       amount, level);
  }
  return csv;
}

class Agreement : public Workspace, public testing::WithParamInterface<std::string> {
 protected:
  Model converged(const std::string& model, const std::string& method) {
    Model fitted = fit(model + "\nfit " + method + "()", csv);
    EXPECT_EQ(fitted.record.termination, Termination::converged) << method << ": " << model;
    return fitted;
  }

  double mean_score(const Model& model) {
    const std::vector<double> scores = score(model, csv);
    return std::reduce(scores.begin(), scores.end()) / rows;
  }

  std::string csv = made_up_rows();
};

TEST_P(Agreement, ReachesNewtonsLikelihood) {
  for (const std::string model :
       {"flag ~ bernoulli(p = logistic(linear(a, b, c)))", "kind ~ categorical(p = softmax(linear(a, b, c)))",
        "count ~ poisson(rate = exp(linear(a, b, c)))", "count ~ negbinomial(mean = exp(linear(a, b, c)))",
        "amount ~ gamma(mean = exp(linear(a, b, c)))", "level ~ normal(mean = linear(a, b, c))",
        "amount ~ normal(mean = linear(a, b), sd = exp(linear(a, b)))",
        "level ~ student(location = linear(a, b, c))"}) {
    EXPECT_NEAR(mean_score(converged(model, GetParam())), mean_score(converged(model, "newton")), 3e-7) << model;
  }
}

TEST_P(Agreement, GivesWeightedGroupsTheirMeans) {
  const Model model = converged("weight w\ncount ~ poisson(rate = exp(linear(c)))", GetParam());
  const std::vector<double> means = predict(model, "c\nc0\nc1\nc2\n", "count");
  std::istringstream lines(csv.substr(csv.find('\n') + 1));
  std::array<double, 3> sums{};
  std::array<double, 3> weights{};
  for (int row = 0; row < rows; ++row) {
    std::array<std::string, 11> cells;
    for (std::string& cell : cells) std::getline(lines, cell, &cell == &cells.back() ? '\n' : ',');
    weights[row % 3] += std::stod(cells[4]);
    sums[row % 3] += std::stod(cells[4]) * std::stod(cells[7]);
  }
  EXPECT_THAT(means, near({sums[0] / weights[0], sums[1] / weights[1], sums[2] / weights[2]}, 2e-3));
}

TEST_P(Agreement, LeavesAUselessColumnAtExactlyZero) {
  const Model model =
      converged("flag ~ bernoulli(p = logistic(linear(scale(a), noise, weights ~ laplace(0, 0.03))))", GetParam());
  EXPECT_EQ(estimate(model, "", "noise"), 0);
  EXPECT_GT(estimate(model, "", "scale(a)"), 0);
}

TEST_P(Agreement, TakesAnEndlessShapeForConvergence) {
  // These counts vary less than Poisson's, which is the limit of a growing shape.
  EXPECT_NEAR(mean_score(converged("steady ~ negbinomial(mean = exp(linear(a, c)))", GetParam())),
              mean_score(converged("steady ~ poisson(rate = exp(linear(a, c)))", "newton")), 1e-6);
}

INSTANTIATE_TEST_SUITE_P(Methods, Agreement, testing::Values("newton", "lbfgs", "coordinate", "gd", "sgd", "adam"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace gdm::test
