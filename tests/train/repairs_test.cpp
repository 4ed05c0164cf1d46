// What a fit means where the usual estimate does not exist. Expected values are worked by hand.

#include "support/random_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using Repairs = Workspace;
using ::testing::Not;

TEST_F(Repairs, ALevelOfOneRowGetsAnExtraRowOfVariance) {
  const char* rows = "x,y\n1,a\n2,a\n3,a\n9,b\n";  // the overall variance is 9.6875
  EXPECT_NEAR(estimate(fit("y ~ categorical()\nx | y ~ mvnormal()", rows), "cov", "", "y=b"), 9.6875 / 2, 1e-12);
  const Model model = fit("y ~ categorical()\nx | y ~ normal()", rows);
  EXPECT_NEAR(estimate(model, "sd", "", "y=b"), std::sqrt(9.6875 / 2), 1e-12);
  EXPECT_NEAR(estimate(model, "sd", "", "y=a"), std::sqrt(2.0 / 3), 1e-12);
  EXPECT_THAT(notes.text, HasSubstr("'x' for y=b"));
}

TEST_F(Repairs, ASharedSpreadIsRepairedOnlyIfNoLevelHasAny) {
  const char* model = "y ~ categorical()\nx | y ~ normal(shared sd)";
  EXPECT_NEAR(estimate(fit(model, "x,y\n1,a\n2,a\n3,a\n9,b\n"), "sd"), std::sqrt(2.0 / 4), 1e-12);
  EXPECT_EQ(notes.text, "");
  EXPECT_NEAR(estimate(fit(model, "x,y\n0,a\n0,a\n1,b\n1,b\n"), "sd"), std::sqrt(0.25 / 5), 1e-12);
}

TEST_F(Repairs, ALevelWithoutCellsTakesTheOverallEstimate) {
  const Model model = fit("y ~ categorical()\nx | y ~ normal()", "x,y\n1,a\n3,a\n,b\n");
  EXPECT_NEAR(estimate(model, "mean", "", "y=b"), 2, 1e-12);
  EXPECT_NEAR(estimate(model, "sd", "", "y=b"), 1, 1e-12);
}

TEST_F(Repairs, ALineForOneLevelBorrowsARowFromTheColumn) {
  // The row at 9 and a quarter of each of the four rows, whose mean is 3.75 and whose variance is 9.6875.
  const Model model = fit("y ~ categorical()\nx | y ~ normal()\nx | y = \"b\" ~ normal()", "x,y\n1,a\n2,a\n3,a\n9,b\n");
  EXPECT_NEAR(estimate(model, "mean", "", "y=b"), (9 + 3.75) / 2, 1e-12);
  EXPECT_NEAR(estimate(model, "sd", "", "y=b"), std::sqrt(9.6875 / 2 + std::pow(9 - 3.75, 2) / 4), 1e-12);
  EXPECT_NEAR(estimate(model, "sd", "", "y=a"), std::sqrt(2.0 / 3), 1e-12);
}

TEST_F(Repairs, SuspectLevelsGetANote) {
  std::string csv = "y,mass\nYes,1 kg\n";
  for (int row = 2; row < 12; ++row) csv += "yes," + std::to_string(row) + ".5 kg\n";
  fit("y ~ categorical()\nothers(category) | y ~ categorical()", csv);
  EXPECT_THAT(notes.text, HasSubstr("'Yes' and 'yes'"));
  EXPECT_THAT(notes.text, HasSubstr("'mass' is taken as a category"));
}

TEST_F(Repairs, LevelsFarApartAreNotRepaired) {
  const Model model = fit(
      "y ~ categorical()\nu, v | y ~ mvnormal()",
      "u,v,y\n0,0,a\n2,0,a\n0,2,a\n2,2,a\n1e9,1e9,b\n1000000002,1e9,b\n1e9,1000000002,b\n1000000002,1000000002,b\n");
  EXPECT_NEAR(estimate(model, "cov", "u", "y=b", "u"), 1, 1e-9);
  EXPECT_EQ(notes.text, "");
}

TEST_F(Repairs, ACopiedColumnChangesNoPrediction) {
  for (const double gaps : {0.0, 0.1}) {
    const RandomTable rows(300, gaps);
    RandomTable wider = rows;
    wider.set_affine("fahrenheit", "v", 1.8, 32);
    for (const char* model : {"y ~ categorical()\nothers(number) | y ~ mvnormal()",
                              "y ~ categorical()\nothers(number) | y ~ mvnormal(shared cov, shrinkage = \"auto\")",
                              "y ~ categorical(p = softmax(linear(others)))"}) {
      notes.text.clear();
      EXPECT_THAT(predict(fit(model, wider.csv()), wider.csv(), "p_a"),
                  near(predict(fit(model, rows.csv()), rows.csv(), "p_a"), 1e-6))
          << model;
      EXPECT_THAT(notes.text, HasSubstr("copy of other columns: 'fahrenheit'"));
    }
  }
}

TEST_F(Repairs, ACopiedColumnFollowsItsOriginal) {
  for (const double gaps : {0.0, 0.1}) {
    RandomTable rows(300, gaps);
    rows.set_affine("fahrenheit", "v", 1.8, 32);
    const Model model = fit("y ~ categorical()\nothers(number) | y ~ mvnormal()", rows.csv());
    const Table drawn = engine.sample(model, {.rows = 20});
    std::vector<double> expected = numbers(drawn, "v");
    for (double& value : expected) value = 1.8 * value + 32;
    EXPECT_THAT(numbers(drawn, "fahrenheit"), near(expected, 1e-9));
    EXPECT_NEAR(ask(model, "P(fahrenheit > 33.8 | u = 1)"), ask(model, "P(v > 1 | u = 1)"), 1e-9);
  }
}

TEST_F(Repairs, SeparationGetsAPriorOnTheStandardisedWeight) {
  // By symmetry the intercept is 0, and with z = x / sd the weight solves 2 (1 - logistic(w)) = w / 2.5^2.
  for (const std::string method : {"newton", "lbfgs"}) {
    const double w =
        1000 * estimate(fit("y ~ bernoulli(p = logistic(linear(x)))\nfit " + method + "()", "x,y\n-1000,0\n1000,1\n"),
                        "p", "x");
    EXPECT_NEAR(2 / (1 + std::exp(w)), w / 6.25, 1e-6) << method;
  }
  EXPECT_THAT(notes.text, HasSubstr("separated by 'x'"));
}

TEST_F(Repairs, SeparationByOneRareLevelIsFound) {
  for (const std::string rare : {"A first level", "the last level"}) {
    for (const int rows : {300, 60000}) {
      notes.text.clear();
      const Model model =
          fit("f ~ bernoulli(p = logistic(linear(u, g)))", RandomTable(rows, 0).csv() + "a,no,1,1," + rare + '\n');
      EXPECT_THAT(notes.text, HasSubstr("separated by 'g',")) << rare << rows;
      EXPECT_EQ(model.record.termination, Termination::converged);
    }
  }
}

TEST_F(Repairs, AFarRowIsNoSeparation) {
  const Model model =
      fit("y ~ bernoulli(p = logistic(linear(x)))", "x,y\n0,0\n0,0\n0,0\n0,1\n1,0\n1,1\n1,1\n1,1\n1e4,1\n");
  EXPECT_NEAR(estimate(model, "p", "x"), 2 * std::log(3), 1e-6);
  EXPECT_THAT(notes.text, Not(HasSubstr("separat")));
}

TEST_F(Repairs, MissingInputsOfAPredictor) {
  const char* model = "y ~ bernoulli(p = logistic(linear(x)))";
  // Saturated models give each group its own share: 1/4 at 0, 3/4 at 1, and 1/3 in the gaps.
  const std::string rows = "0,0\n0,0\n0,0\n0,1\n1,0\n1,1\n1,1\n1,1\n";
  EXPECT_THAT(predict(fit(model, "x,y\n" + rows), "id,x\n1,\n", "p_1"), near({0.5}, 1e-9));
  EXPECT_THAT(predict(fit(model, "x,y\n" + rows + ",0\n,0\n,1\n"), "id,x\n1,\n2,1\n", "p_1"),
              near({1.0 / 3, 0.75}, 1e-9));
  // The mean effect of the levels, at log-odds of -log 3 and log 3, is 0.
  const char* by_level = "y ~ bernoulli(p = logistic(linear(category(x))))";
  EXPECT_THAT(predict(fit(by_level, "x,y\n" + rows), "id,x\n1,7\n2,\n", "p_1"), near({0.5, 0.5}, 1e-9));
  EXPECT_THAT(predict(fit(by_level, "x,y\n" + rows + ",0\n,0\n,1\n"), "id,x\n1,\n", "p_1"), near({1.0 / 3}, 1e-9));
}

TEST_F(Repairs, AnUnseenLevelTakesThePrior) {
  const Model model =
      fit("y ~ bernoulli(p = logistic(linear(g, weights ~ normal(0.5, 1))))", "g,y\na,0\na,1\na,1\nb,0\n");
  EXPECT_THAT(predict(model, "g\nnew\n", "p_1"),
              near({1 / (1 + std::exp(-estimate(model, "p", "intercept") - 0.5))}, 1e-12));
}

TEST_F(Repairs, FixedWeightsStay) {
  const Model model = fit("y ~ bernoulli(p = logistic(linear(x, intercept = 0)))", "x,y\n2,0\n2,1\n2,1\n2,1\n");
  EXPECT_NEAR(estimate(model, "p", "x"), std::log(3) / 2, 1e-9);
  EXPECT_NEAR(
      estimate(fit("y ~ bernoulli(p = logistic(linear(x, weights = {x: 1.5})))", "x,y\n2,0\n2,1\n"), "p", "intercept"),
      -3, 1e-9);
}

TEST_F(Repairs, AnUnfinishedFitSaysSo) {
  const Model model =
      fit("f ~ bernoulli(p = logistic(linear(u, v)))\nfit newton(iterations = 1)", RandomTable(200, 0).csv());
  EXPECT_EQ(model.record.termination, Termination::iteration_limit);
  EXPECT_THAT(notes.text, HasSubstr("has not converged"));
}

}  // namespace
}  // namespace gdm::test
