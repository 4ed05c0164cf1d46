// A density that gives only its log_density works wherever gdm's own do. If t is Weibull, -log t is Gumbel, with
// location = -log(scale) and scale = 1 / shape; and `with_*` are the exponential. That gives the expected values.

#include <fmt/format.h>

#include <numbers>

#include "kit_workspace.hpp"

namespace gdm::test {
namespace {

double gumbel_quantile(double p) { return -std::log(-std::log(p)); }

class Everywhere : public KitWorkspace {
 protected:
  Everywhere() {
    for (int i = 0; i < 300; ++i) {
      Random random(1, i);
      const double u = 2 * random.uniform() - 1;
      const double x = 1 + 4 * (i % 2) + u + 0.7 * std::exp(0.3 * u) * gumbel_quantile(random.uniform());
      csv += fmt::format("{},{},{},{}\n", i % 2, u, x, std::exp(-x));
      rows.push_back({.g = i % 2, .u = u, .x = x});
    }
  }

  /// The two models' scores differ by the Jacobian of t = exp(-x).
  void expect_as_weibull(const std::string& gumbel, const std::string& weibull, double tolerance) {
    std::vector<double> expected = score(fit(weibull, csv), csv);
    for (std::size_t i = 0; i < rows.size(); ++i) expected[i] -= rows[i].x;
    EXPECT_THAT(score(fit(gumbel, csv), csv), near(expected, tolerance)) << gumbel;
  }

  struct Row {
    int g;
    double u, x;
  };
  std::string csv = "g,u,x,t\n";
  std::vector<Row> rows;
};

TEST_F(Everywhere, GivenAClass) {
  expect_as_weibull("g ~ categorical()\nx | g ~ gumbel()", "g ~ categorical()\nt | g ~ weibull()", 1e-3);
  expect_as_weibull("x | g ~ gumbel(shared scale)", "t | g ~ weibull(shared shape)", 1e-3);
}

TEST_F(Everywhere, InAMixture) {
  const std::string latent = "latent c ~ categorical(levels = 2)\n";
  const std::string method = "\nfit em(tolerance = 1e-12)";
  expect_as_weibull(latent + "x | c ~ gumbel()" + method, latent + "t | c ~ weibull()" + method, 2e-3);
}

TEST_F(Everywhere, WithAnyParameterRegressed) {
  expect_as_weibull("x ~ gumbel(location = linear(g, u))", "t ~ weibull(scale = exp(linear(g, u)))", 1e-3);
  expect_as_weibull("x ~ gumbel(scale = exp(linear(u)))", "t ~ weibull(shape = exp(linear(u)))", 1e-3);
  expect_as_weibull("x ~ gumbel(location = linear(g, u), scale = exp(linear(u)))",
                    "t ~ weibull(scale = exp(linear(g, u)), shape = exp(linear(u)))", 1e-3);
}

TEST_F(Everywhere, UnderEveryMethod) {
  const std::string model = "x ~ gumbel(location = linear(g, u))\nfit ";
  const double expected = -estimate(fit("t ~ weibull(scale = exp(linear(g, u)))", csv), "scale", "u");
  for (const std::string method : {"newton", "lbfgs", "coordinate", "gd", "em"})
    EXPECT_NEAR(estimate(fit(model + method + "()", csv), "location", "u"), expected, 1e-3) << method;
  // A third of the standard error.
  for (const std::string method : {"sgd()", "adam()", "laplace()", "vi()", "nuts(chains = 2, draws = 300)"})
    EXPECT_NEAR(estimate(fit(model + method, csv), "location", "u"), expected, 0.025) << method;
}

TEST_F(Everywhere, TrainedConditionally) {
  const std::string model = "g ~ categorical()\nx | g ~ gumbel(shared scale)";
  const auto loss = [&](const std::string& text) {
    const std::vector<double> p = predict(fit(text, csv), csv, "p_1");
    double sum = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) sum -= std::log(rows[i].g == 1 ? p[i] : 1 - p[i]);
    return sum;
  };
  EXPECT_LT(loss(model + "\nfit lbfgs(conditional = true)"), loss(model));
}

TEST_F(Everywhere, AsAPriorOnAParameterAndOnWeights) {
  // At the mode, the slope of the log-prior, (exp(-z) - 1) / scale, cancels that of the likelihood.
  const auto prior_slope = [](double w) { return std::expm1(-(w - 0.5) / 0.01) / 0.01; };
  const double mean = estimate(fit("x ~ normal(mean ~ gumbel(0.5, 0.01), sd = 30)", csv), "mean");
  const double weight = estimate(
      fit("x ~ normal(mean = linear(u, weights ~ gumbel(0.5, 0.01), intercept = 0), sd = 1)", csv), "mean", "u");
  double by_mean = 0;
  double by_weight = 0;
  for (const Row& row : rows) {
    by_mean += (row.x - mean) / 900;
    by_weight += (row.x - weight * row.u) * row.u;
  }
  EXPECT_NEAR(prior_slope(mean), -by_mean, 1e-2);
  EXPECT_NEAR(prior_slope(weight), -by_weight, 1e-2);
}

TEST_F(Everywhere, InNestedPriors) {
  const Model model = fit("x | g ~ normal(mean ~ gumbel(location ~ gumbel(0, 3), scale = 2), sd = 1)", csv);
  const double location = estimate(model, "mean.location");
  double slope = std::expm1(-location / 3) / 3;
  for (const char* level : {"g=0", "g=1"})
    slope -= std::expm1(-(estimate(model, "mean", "", level) - location) / 2) / 2;
  EXPECT_NEAR(slope, 0, 1e-4);

  // With 150 rows at each level, a prior whose scale is learned hardly moves their means.
  const Model learned =
      fit("x | g ~ normal(mean ~ gumbel(3, scale ~ with_cdf(2)), sd = 1)\nfit nuts(chains = 2, draws = 300)", csv);
  double mean = 0;
  for (const Row& row : rows) mean += row.g * row.x / 150;
  EXPECT_NEAR(estimate(learned, "mean", "", "g=1"), mean, 0.03);
}

TEST_F(Everywhere, InQueriesAndDraws) {
  const Model model = fixed("x ~ gumbel(10, 2)");
  const double mean = 10 + 2 * std::numbers::egamma;
  EXPECT_NEAR(ask(model, "P(x > 13)"), -std::expm1(-std::exp(-1.5)), 1e-9);
  EXPECT_NEAR(ask(model, "E(x)"), mean, 1e-8);
  double drawn = 0;
  for (const double x : numbers(engine.sample(model, {.rows = 40000}), "x")) drawn += x / 40000;
  EXPECT_NEAR(drawn, mean, 5 * 2 * std::numbers::pi / std::sqrt(6 * 40000));
  EXPECT_NEAR(ask(fixed("k ~ geometric(0.2)"), "P(k > 2)"), 0.512, 1e-9);
  EXPECT_NEAR(ask(fixed("k ~ yule(3)"), "P(k > 0)"), 0.25, 1e-9);
}

TEST_F(Everywhere, InPredictedIntervals) {
  const Model model = fixed("x ~ gumbel(location = linear(u, weights = {u: 2}, intercept = 1), scale = 3)");
  EXPECT_NEAR(predict(model, "u\n4\n", "x")[0], 9 + 3 * std::numbers::egamma, 1e-6);
  EXPECT_NEAR(predict(model, "u\n4\n", "sd")[0], 3 * std::numbers::pi / std::sqrt(6), 1e-6);
  EXPECT_NEAR(predict(model, "u\n4\n", "lower")[0], 9 + 3 * gumbel_quantile(0.025), 1e-5);
  EXPECT_NEAR(predict(model, "u\n4\n", "upper")[0], 9 + 3 * gumbel_quantile(0.975), 1e-5);
}

TEST_F(Everywhere, WithEachOptionalMemberAlone) {
  const std::vector<double> given = score(fit("t | g ~ exponential()", csv), csv);
  const std::vector<double> regressed = score(fit("t ~ exponential(rate = exp(linear(g, u)))", csv), csv);
  for (const std::string member : {"cdf", "survival", "moments", "sample", "estimate", "statistics", "mean_log_density",
                                   "information", "bounds"}) {
    SCOPED_TRACE(member);
    EXPECT_THAT(score(fit("t | g ~ with_" + member + "()", csv), csv), near(given, 1e-3));
    EXPECT_THAT(score(fit("t ~ with_" + member + "(mean = exp(linear(g, u)))", csv), csv), near(regressed, 1e-3));
    EXPECT_NEAR(ask(fixed("t ~ with_" + member + "(2)"), "P(t > 3)"), std::exp(-1.5), 1e-9);
    EXPECT_NEAR(ask(fixed("t ~ with_" + member + "(2)"), "E(t)"), 2, 1e-8);
  }
  EXPECT_EQ(estimate(fit("x ~ normal(mean = linear(u, weights ~ kinked(1e-4)))", csv), "mean", "u"), 0);
}

}  // namespace
}  // namespace gdm::test
