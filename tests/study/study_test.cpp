#include "study/boundary.hpp"
#include "support/random_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

class Study : public Workspace {
 protected:
  /// p(b) is 0.2, 0.4 and 0.8 at the levels of g.
  Model model = fixed("y | g = \"p\" ~ categorical(p = {a: 0.8, b: 0.2})\ny | g = \"q\" ~ categorical(p = {a: 0.6, b: 0.4})\n"
                      "y | g = \"r\" ~ categorical(p = {a: 0.2, b: 0.8})");
  Dataset rows = table("g,y\np,a\nq,a\nq,b\nr,b\nr,\n");
};

TEST_F(Study, MetricsByHand) {
  const Metrics metrics = engine.evaluate(model, rows);
  EXPECT_EQ(metrics.rows, 5);
  EXPECT_NEAR(*metrics.log_loss, -std::log(0.8 * 0.6 * 0.4 * 0.8) / 4, 1e-12);
  EXPECT_EQ(metrics.classes->accuracy, 0.75);
  EXPECT_NEAR(metrics.classes->brier, (0.04 + 0.16 + 0.36 + 0.04) / 4, 1e-12);
  EXPECT_EQ(metrics.classes->auc, 3.5 / 4);
  EXPECT_EQ(metrics.classes->confusion, (std::vector<double>{2, 0, 1, 1}));
}

TEST_F(Study, CostsAndAbstaining) {
  Dataset costs = engine.read({write("costs.csv", "actual,predicted,cost\nb,a,2\n")});
  EXPECT_EQ(numbers(engine.predict(model, rows, {.decision = {.costs = &costs}}), "y"), (std::vector<double>{0, 1, 1, 1, 1}));
  EXPECT_EQ(engine.evaluate(model, rows, {.decision = {.costs = &costs}}).classes->mean_cost, 0.25);
  const ClassMetrics sure = *engine.evaluate(model, rows, {.decision = {.abstain = 0.7}}).classes;
  EXPECT_EQ(sure.coverage, 0.5);
  EXPECT_EQ(sure.accuracy, 1);
}

TEST_F(Study, APriorReplacesTheTrainingShares) {
  // The level p has the likelihoods 3/4 under a and 1/2 under b.
  const char* csv = "g,y\np,a\np,a\np,a\nq,a\np,b\nq,b\n";
  for (const char* text : {"y ~ categorical()\ng | y ~ categorical(smoothing = 0)", "y ~ bernoulli(p = logistic(linear(g)))"}) {
    const Model fitted = fit(text, csv);
    Dataset data = table("g\np\n");
    EXPECT_THAT(numbers(engine.predict(fitted, data, {.decision = {.prior = {{"a", 0.1}}}}), "p_a"), near({0.075 / (0.075 + 0.45)}, 1e-9));
  }
}

TEST_F(Study, LogLossIsExactInTheFarTail) {
  Dataset far = table("x,y\n-1000,1\n");
  EXPECT_NEAR(*engine.evaluate(fixed("y ~ bernoulli(p = logistic(linear(x, weights = {x: 2}, intercept = 0)))"), far).log_loss, 2000, 1e-9);
}

TEST_F(Study, TheBoundaryAndTheSharesOfALinearRule) {
  // The log-odds of b are log 3 + (2x - 2) + z / 4 - 1/8.
  const Model linear = fixed("y ~ categorical(p = {a: 0.25, b: 0.75})\nx | y = \"a\" ~ normal(0, 1)\nx | y = \"b\" ~ normal(2, 1)\n"
                             "z | y = \"a\" ~ normal(0, 2)\nz | y = \"b\" ~ normal(1, 2)");
  std::vector<double> weights;
  for (const BoundaryTerm& term : linear_boundary(linear)) weights.push_back(term.weight);
  EXPECT_THAT(weights, near({std::log(3) - 2.125, 2, 0.25}, 1e-10));
  Dataset data = table("x,z\n3,-2\n");
  const Table shares = engine.explain(linear, data);
  EXPECT_THAT(numbers(shares, "baseline"), near({std::log(3)}, 1e-12));
  EXPECT_THAT(numbers(shares, "x"), near({4}, 1e-12));
  EXPECT_THAT(numbers(shares, "z"), near({-0.625}, 1e-12));
}

TEST_F(Study, SharesSumUnderACurvedRule) {
  const std::string csv = RandomTable(100, 0.1).csv();
  const Model curved = fit("y ~ categorical()\nu, v | y ~ mvnormal()\ng | y ~ categorical()", csv);
  EXPECT_THAT(error_of([&] { linear_boundary(curved); }), HasSubstr("not linear"));
  Dataset data = table(csv);
  const Table shares = engine.explain(curved, data);
  std::vector<double> sums = numbers(shares, "baseline");
  for (const char* column : {"u", "v", "g"}) std::ranges::transform(sums, numbers(shares, column), sums.begin(), std::plus());
  EXPECT_THAT(sums, near(numbers(shares, "log_odds"), 1e-10));
}

}  // namespace
}  // namespace gdm::test
