#include "api/draws_table.hpp"
#include "model/fitted_file.hpp"
#include "support/random_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using Priors = Workspace;

TEST_F(Priors, GiveTheModeInTheParametersOwnScale) {
  EXPECT_NEAR(estimate(fit("x ~ normal(mean ~ normal(10, 2), sd = 1)", "x\n1\n2\n6\n"), "mean"),
              (9 + 10 / 4.0) / (3 + 1 / 4.0), 1e-8);
  EXPECT_NEAR(estimate(fit("k ~ poisson(rate ~ gamma(3, 2))", "k\n0\n0\n0\n"), "rate"), (3 - 1) / (2.0 + 3), 1e-6);
  EXPECT_NEAR(estimate(fit("c ~ categorical(p ~ dirichlet([2, 3, 5]))", "c\na\nb\nb\nc\n"), "p", "c"),
              (1 + 4) / (4 + 7.0), 1e-6);
  // -n log s - S / (2 s^2) - s has its peak where s^3 + n s^2 = S.
  EXPECT_NEAR(estimate(fit("x ~ normal(0, sd ~ exponential(1))", "x\n4\n0\n"), "sd"), 2, 1e-6);
}

TEST_F(Priors, TakeThePlaceOfSmoothing) {
  const Model model = fit("c | g ~ bernoulli(p ~ beta(2, 2))", "g,c\na,1\na,1\nb,0\nb,1\n");
  EXPECT_NEAR(estimate(model, "p", "", "g=a"), 3 / 4.0, 1e-6);
}

TEST_F(Priors, KeepAnEstimateInsideTheirBounds) {
  const std::string rows = "x,y\n-1,2\n0,1\n1,-3\n";
  EXPECT_NEAR(estimate(fit("y ~ normal(mean ~ uniform(5, 6), sd = 1)", rows), "mean"), 5, 1e-8);
  EXPECT_NEAR(estimate(fit("y ~ normal(mean = linear(x, weights ~ halfnormal(1)), sd = 1)", rows), "mean", "x"), 0,
              1e-8);
}

TEST_F(Priors, WithACornerHoldAnEstimateExactlyThere) {
  const std::string rows = "x\n0.1\n0.7\n";
  EXPECT_EQ(estimate(fit("x ~ normal(mean ~ laplace(0, 1), sd = 1)", rows), "mean"), 0);
  EXPECT_NEAR(estimate(fit("x ~ normal(mean ~ laplace(0, 2), sd = 1)", rows), "mean"), (0.8 - 0.5) / 2, 1e-8);
}

TEST_F(Priors, ShareTheirOwnParametersAmongTheLevels) {
  const Model model = fit("x | g ~ normal(mean ~ normal(sd = 1), sd = 1)", "g,x\na,0\nb,3\nc,9\n");
  EXPECT_NEAR(estimate(model, "mean.mean"), 4, 1e-6);
  EXPECT_NEAR(estimate(model, "mean", "", "g=c"), (9 + 4) / 2.0, 1e-6);
}

TEST_F(Priors, HoldWithinAMixture) {
  const Model model = fit("latent c ~ categorical(levels = 2)\nx | c ~ normal(mean ~ normal(0, 10), sd = 1)",
                          "x\n-21\n-19\n29\n30\n31\n");
  EXPECT_NEAR(estimate(model, "mean", "", "c=1"), -40 / 2.01, 1e-6);
  EXPECT_NEAR(estimate(model, "mean", "", "c=2"), 90 / 3.01, 1e-6);
}

using Posteriors = Workspace;

TEST_F(Posteriors, AreAveragedOverByEveryQuestion) {
  // The mean's posterior is normal(2, 1/2), so a new row is normal(2, sqrt(5)/2).
  const Model model = fit("x ~ normal(mean ~ normal(0, 1), sd = 1)\nfit laplace()", "x\n1\n3\n4\n");
  const double sd = std::sqrt(1.25);
  EXPECT_NEAR(predict(model, "x\n0\n", "sd")[0], sd, 1e-3);
  EXPECT_NEAR(predict(model, "x\n0\n", "upper")[0], 2 + 1.959964 * sd, 0.01);
  EXPECT_NEAR(score(model, "x\n4\n")[0], -std::log(sd * std::sqrt(2 * std::numbers::pi)) - 1.6, 0.01);
  EXPECT_NEAR(ask(model, "P(x > 4)"), std::erfc(2 / sd / std::numbers::sqrt2) / 2, 1e-3);
  double squares = 0;
  for (const double x : numbers(engine.sample(model, {.rows = 20000}), "x")) squares += (x - 2) * (x - 2) / 20000;
  EXPECT_NEAR(squares, 1.25, 0.05);
  const Table draws = draws_table(model, 0);
  EXPECT_EQ(draws.rows, 4000);
  EXPECT_EQ(numbers(draws, ".draw").back(), 4000);
  EXPECT_NEAR(numbers(draws, "x.mean")[0], 2, 2.5);
}

TEST_F(Posteriors, HaveTheJacobiansOfVectorsAndBounds) {
  EXPECT_NEAR(ask(fit("c ~ categorical(p ~ dirichlet([2, 3, 5]))\nfit nuts()", "c\na\nb\nb\nc\n"), "P(c = \"c\")"),
              6 / 14.0, 0.01);
  EXPECT_NEAR(estimate(fit("x ~ normal(mean ~ uniform(0, 100), sd = 1)\nfit nuts()", "x\n0\n"), "mean"),
              std::sqrt(2 / std::numbers::pi), 0.05);
  // Under a flat prior, n rows with the scatter S about a known mean give an inverse Wishart of mean S / (n - 2 d - 2).
  std::string rows = "u,v\n";
  for (int i = 0; i < 5; ++i) rows += "1,2\n-1,0\n1,0\n-1,-2\n";
  const Model model = fit("u, v ~ mvnormal(mean = [0, 0])\nfit nuts()", rows);
  EXPECT_NEAR(estimate(model, "cov", "u", "", "u"), 20 / 14.0, 0.06);
  EXPECT_NEAR(estimate(model, "cov", "v", "", "v"), 40 / 14.0, 0.12);
}

TEST_F(Posteriors, GiveANewLevelItsPrior) {
  const Model model = fit("y ~ normal(mean = linear(g, weights ~ normal(1, 3), intercept = 0), sd = 1)\nfit laplace()",
                          "g,y\na,5\nb,7\n");
  EXPECT_NEAR(predict(model, "g\nz\n", "y")[0], 1, 0.2);
  EXPECT_NEAR(predict(model, "g\nz\n", "sd")[0], std::sqrt(10), 0.15);
}

TEST_F(Posteriors, AnswerTheSameOnceSaved) {
  const std::string rows = RandomTable(60, 0.1).csv();
  const Model model =
      fit("y ~ categorical()\nu | y ~ normal(mean ~ normal(0, sd ~ halfnormal(2)), shared sd)\nu | y = \"a\" ~ "
          "laplace(scale = 1)\n"
          "v ~ normal(mean = linear(g, weights ~ normal(0, 1)))\nfit nuts(draws = 50, warmup = 50)",
          rows);
  const std::string json = to_json(model);
  const Model loaded = from_json("m.json", json, engine.registry());
  EXPECT_EQ(predict(loaded, rows, "p_a"), predict(model, rows, "p_a"));
  EXPECT_EQ(to_json(loaded), json);
  const std::vector<double> b = predict(model, rows, "p_b");
  EXPECT_NEAR(predict(model, rows, "p_a")[0] + b[0] + predict(model, rows, "p_c")[0], 1, 1e-12);
  EXPECT_THAT(notes.text, HasSubstr("too small for reliable means and intervals"));
}

}  // namespace
}  // namespace gdm::test
