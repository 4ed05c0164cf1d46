#include "support/random_table.hpp"
#include "support/workspace.hpp"
#include "train/gradient_objective.hpp"
#include "train/regression_learner.hpp"
#include "train/variables.hpp"

namespace gdm::test {
namespace {

class Gradients : public Workspace, public ::testing::WithParamInterface<const char*> {};

TEST_P(Gradients, MatchDifferences) {
  Dataset data = table(RandomTable(300, 0.1).csv());
  Model model = build_graph(engine.parse({.name = "m.gdm", .text = GetParam()}), data);
  const Frame frame = learn_variables(model, &data, nullptr, notes);
  shape_factors(model);
  std::set<Finding> findings;
  RegressionLearner learner(model, frame, 0, false, findings);
  GradientObjective objective(model, frame, {&learner}, Question::Goal::groups);

  Random random(1, 0);
  std::vector<double> theta(learner.theta.size());
  std::ranges::generate(theta, [&] { return standard_normal(random) / 2; });
  const auto at = [&](std::size_t i, double step) {
    std::vector<double> moved = theta;
    moved[i] += step;
    Evaluation evaluation;
    objective.evaluate(moved, Order::hessian, 1, evaluation);
    return evaluation;
  };
  const Evaluation here = at(0, 0);
  constexpr double step = 1e-5;
  for (std::size_t i = 0; i < theta.size(); ++i) {
    const Evaluation above = at(i, step);
    const Evaluation below = at(i, -step);
    EXPECT_NEAR(here.gradient[i], (above.value - below.value) / (2 * step), 1e-6);
    for (std::size_t j = 0; j < theta.size(); ++j) {
      EXPECT_NEAR(here.curvature[i * theta.size() + j], (above.gradient[j] - below.gradient[j]) / (2 * step), 1e-6);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, Gradients,
                         ::testing::Values("f ~ bernoulli(p = logistic(linear(others, weights ~ normal(0.3, 2))))",
                                           "f ~ bernoulli(p = probit(linear(others)))", "y ~ categorical(p = softmax(linear(others)))",
                                           "y ~ categorical(p = softmax(linear(u, g, weights ~ normal(0, 1), intercept ~ normal(0, 3))))"));

using Methods = Workspace;

TEST_F(Methods, ReachTheSameOptimumFromASample) {
  const std::string rows = RandomTable(70000, 0.05).csv();
  const std::string model = "y ~ categorical(p = softmax(linear(others, weights ~ normal(0, 1))))\n";
  const std::string fresh = RandomTable(100, 0.1, 2).csv();
  const std::vector<double> exact = predict(fit(model + "fit newton(iterations = 12, tolerance = 0)", rows), fresh, "p_a");
  EXPECT_THAT(predict(fit(model, rows), fresh, "p_a"), near(exact, 1e-5));
  EXPECT_THAT(predict(fit(model + "fit lbfgs()", rows), fresh, "p_a"), near(exact, 1e-4));
}

}  // namespace
}  // namespace gdm::test
