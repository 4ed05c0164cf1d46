#include "support/random_table.hpp"
#include "support/workspace.hpp"
#include "train/latents.hpp"
#include "train/trainer.hpp"
#include "train/variables.hpp"

namespace gdm::test {
namespace {

void expect_derivatives(GradientObjective& objective, bool with_hessian) {
  Random random(1, 0);
  std::vector<double> theta(objective.theta().begin(), objective.theta().end());
  for (double& element : theta) element += standard_normal(random) / 8;
  const auto at = [&](std::size_t i, double step, Order order) {
    std::vector<double> moved = theta;
    moved[i] += step;
    Evaluation evaluation;
    objective.evaluate(moved, order, 1, evaluation);
    return evaluation;
  };
  const Evaluation here = at(0, 0, Order::hessian);
  ASSERT_LT(here.value, infinity);
  EXPECT_THAT(at(0, 0, Order::diagonal).gradient, near(here.gradient, 1e-8));
  constexpr double step = 1e-5;
  const double* block = here.curvature.data();
  for (std::size_t first = 0; const std::size_t side : objective.blocks(Order::hessian)) {
    for (std::size_t i = first; i < first + side; ++i) {
      const double slope = (at(i, step, Order::value).value - at(i, -step, Order::value).value) / (2 * step);
      EXPECT_NEAR(here.gradient[i], slope, 1e-6 * (10 + std::abs(slope))) << i;
      const Evaluation above = at(i, step, Order::gradient);
      const Evaluation below = at(i, -step, Order::gradient);
      for (std::size_t j = 0; j < theta.size() && with_hessian; ++j) {
        const double curve = (above.gradient[j] - below.gradient[j]) / (2 * step);
        const double claimed = j >= first && j < first + side ? block[(i - first) * side + j - first] : 0;
        EXPECT_NEAR(claimed, curve, 1e-5 * (10 + std::abs(curve))) << i << ", " << j;
      }
    }
    first += side;
    block += side * side;
  }
}

class Gradients : public Workspace, public ::testing::WithParamInterface<const char*> {};

TEST_P(Gradients, MatchDifferences) {
  Dataset data = table(RandomTable(270, 0.1).csv());
  const std::string columns =
      "let size = exp(v / 4)\nlet share = 1 / (1 + exp(v / 4))\nlet count = (v > 0) + 2 * (v > 1) + (v > -1)\n";
  Model model = build_graph(engine.parse({.name = "m.gdm", .text = columns + GetParam()}), data);
  const Frame frame = learn_variables(model, &data, nullptr, notes);
  shape_factors(model);
  Trainer trainer(model, frame, {}, notes);
  trainer.start(has_latents(model) ? guess_latents(model, frame, 1, 0) : frame, has_latents(model));
  trainer.learn_everything();
  const Likelihood likelihood = model.spec->is_conditional() ? Likelihood::conditional
                                : trainer.hidden()           ? Likelihood::marginal
                                                             : Likelihood::seen;
  GradientObjective posterior = trainer.posterior(likelihood);
  expect_derivatives(posterior, true);
  // Towards a mode the curvature may be Fisher's, which differences do not give.
  trainer.descend(frame, likelihood, [](GradientObjective& mode) { expect_derivatives(mode, false); });
}

INSTANTIATE_TEST_SUITE_P(
    Regressions, Gradients,
    ::testing::Values(
        "f ~ bernoulli(p = logistic(linear(others, weights ~ normal(0.3, 2))))",
        "f ~ bernoulli(p = probit(linear(others)))", "f ~ bernoulli(p = cloglog(linear(u) + v / 9))",
        "y ~ categorical(p = softmax(linear(others)))",
        "y ~ categorical(p = softmax(linear(u, g, weights ~ normal(0, 1), intercept ~ normal(0, 3))))",
        "y ~ categorical(p = softmax(linear(u, weights ~ normal(0, 1)) + linear(g, weights ~ normal(0, 2))))",
        "category(y, levels = [\"b\", \"a\", \"c\"]) ~ ordinal(score = linear(u, g))",
        "v ~ normal(mean = linear(u) + linear(g), sd = exp(linear(u, f)))",
        "v | f ~ normal(mean = linear(u), shared sd)", "v | f ~ normal(shared mean = linear(u))",
        "v | f ~ student(location = linear(poly(u, degree = 2)))", "v ~ cauchy(location = linear(cross(u, g)))",
        "size ~ normal(mean = exp(linear(u)), sd = probit(linear(f)))", "size ~ gamma(mean = exp(linear(u, g)))",
        "size ~ gamma(shape = exp(linear(f)), rate = exp(linear(u)))", "size ~ weibull(scale = exp(linear(u)))",
        "size ~ lognormal(meanlog = linear(g), sdlog = 1 + abs(u))", "size ~ invgamma(scale = exp(linear(u)))",
        "size ~ exponential(rate = exp(linear(u)))", "size ~ halfnormal(sd = exp(linear(u)))",
        "size ~ halfcauchy(scale = exp(linear(u)))", "share ~ beta(a = exp(linear(u)))",
        "v ~ vonmises(mean = linear(f))", "count ~ poisson(rate = exp(linear(g) + u / 5))",
        "count ~ negbinomial(mean = exp(linear(u)), shape ~ gamma(4, 1))",
        "count ~ binomial(n = 5, p = probit(linear(u)))", "u, v ~ mvnormal(mean = linear(y))",
        "u, v ~ mvstudent(location = linear(f), df ~ gamma(4, 1))"));

INSTANTIATE_TEST_SUITE_P(
    Priors, Gradients,
    ::testing::Values(
        "v | y ~ normal(mean ~ uniform(-5, 9), shared sd ~ lognormal(0, 1))",
        "v ~ normal(mean = linear(u, g, weights ~ exponential(1), intercept ~ student(0, 5, 3)), sd ~ uniform(0.1, 9))",
        "v ~ normal(mean = linear(g, y, weights ~ normal(0, sd ~ halfcauchy(1))))",
        "v ~ normal(mean = linear(g, weights ~ laplace(0.1, 1)), sd ~ weibull(2, 3))",
        "v | y ~ normal(mean ~ cauchy(location ~ normal(0, 3), scale ~ uniform(0, 5)), sd ~ lognormal(0, sdlog ~ "
        "gamma(2, 2)))",
        "count | y ~ poisson(rate ~ gamma(shape ~ exponential(1), rate ~ invgamma(2, 2)))",
        "f | y ~ bernoulli(p ~ beta(a ~ halfnormal(3), b = 2))",
        "g | y ~ categorical(p ~ dirichlet(alpha ~ gamma(2, 1)))",
        "u, v | f ~ mvnormal(mean ~ mvnormal([0, 0], [[4, 1], [1, 4]]), shared cov)",
        "v ~ normal(mean = linear(u, f, weights ~ mvstudent(0, df = 4)))",
        "bins(v, n = 4, by = \"count\") ~ ordinal(score = linear(u), cuts ~ normal(0, 3))"));

INSTANTIATE_TEST_SUITE_P(
    Hidden, Gradients,
    ::testing::Values(
        "latent c ~ categorical(levels = 2)\nv | c ~ normal(mean = linear(u))\nf | c ~ bernoulli()",
        "g ~ categorical()\nv | g ~ normal(shared sd)", "u ~ normal()\nv ~ normal(mean = linear(u))",
        "y ~ categorical()\nu, v | y ~ mvnormal()\ng | y ~ categorical()\nfit lbfgs(conditional = true)"));

using Methods = Workspace;

TEST_F(Methods, ThatCannotFitAreRefusedByCheckWithThoseThatCan) {
  const auto refusal = [&](const std::string& text) {
    return error_of([&] { engine.check(engine.parse({.name = "m.gdm", .text = text}), nullptr); });
  };
  using ::testing::AllOf;
  EXPECT_THAT(refusal("x ~ student()\nfit exact()"),
              AllOf(HasSubstr("no conjugate posterior on line 1"), HasSubstr("nuts")));
  EXPECT_THAT(refusal("x | g ~ normal(mean ~ normal(0, sd ~ halfnormal(1)))\nfit newton()"),
              AllOf(HasSubstr("(mean.sd), and so has no useful mode"), HasSubstr("one of nuts")));
  EXPECT_THAT(refusal("x ~ kde()\nfit nuts()"), HasSubstr("a 'kde' that has no gradients"));
  EXPECT_THAT(refusal("x ~ uniform(lower = 0)\nfit vi()"), HasSubstr("learns the edge of its support"));
  EXPECT_THAT(refusal("x ~ normal(mean ~ laplace(0, 1))\nfit laplace()"), HasSubstr("a prior with a corner"));
  EXPECT_THAT(refusal("y ~ categorical()\nx | y ~ normal()\nfit em(conditional = true)"), HasSubstr("lbfgs"));
}

TEST_F(Methods, ThatFollowGradientsSumOutWhatIsHidden) {
  const std::string rows = RandomTable(400, 0.3).csv();
  const std::string text = "g ~ categorical()\nv | g ~ normal(shared sd)\n";
  EXPECT_THAT(score(fit(text + "fit lbfgs()", rows), rows), near(score(fit(text, rows), rows), 1e-4));
}

TEST_F(Methods, StartWhereAnEarlierFitEnded) {
  const std::string rows = RandomTable(400, 0.1).csv();
  for (const std::string text :
       {"v ~ student(location = linear(u) + linear(g), df = 4)\n", "y ~ categorical(p = softmax(linear(u, g)))\n",
        "category(y, levels = [\"a\", \"b\", \"c\"]) ~ ordinal(score = linear(u, v))\n",
        "latent c ~ categorical(levels = 2)\nu, v | c ~ normal()\n"}) {
    const Model earlier = fit(text, rows);
    Dataset data = table(rows);
    const std::string one_step = text.starts_with("latent") ? "fit em(iterations = 1)" : "fit gd(iterations = 1)";
    const Model later = engine.fit(engine.parse({.name = "m.gdm", .text = text + one_step}), data, {.start = &earlier});
    EXPECT_THAT(score(later, rows), near(score(earlier, rows), 1e-4)) << text;
  }
}

TEST_F(Methods, ReachTheSameOptimumFromASample) {
  const std::string rows = RandomTable(70000, 0.05).csv();
  const std::string model = "y ~ categorical(p = softmax(linear(others, weights ~ normal(0, 1))))\n";
  const std::string fresh = RandomTable(100, 0.1, 2).csv();
  const std::vector<double> exact =
      predict(fit(model + "fit newton(iterations = 12, tolerance = 0)", rows), fresh, "p_a");
  EXPECT_THAT(predict(fit(model, rows), fresh, "p_a"), near(exact, 1e-5));
  EXPECT_THAT(predict(fit(model + "fit lbfgs()", rows), fresh, "p_a"), near(exact, 1e-4));
}

}  // namespace
}  // namespace gdm::test
