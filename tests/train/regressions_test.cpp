#include <fmt/format.h>

#include "api/model_text.hpp"
#include "model/fitted_file.hpp"
#include "model/parameters.hpp"
#include "support/random_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

double figure(const Model& model, const std::string& term, std::string_view name) {
  for (const ParameterRow& row : parameter_rows(model, model.factors[0])) {
    if (row.term == term) return name == "estimate" ? row.estimate : figure_of(model.factors[0], row, name);
  }
  return missing_number;
}

class Regressions : public Workspace {
 protected:
  void expect_term(const Model& model, const std::string& term, double estimate, double error,
                   double tolerance = 1e-6) {
    EXPECT_NEAR(figure(model, term, "estimate") / estimate, 1, tolerance) << term;
    EXPECT_NEAR(figure(model, term, "std_error") / error, 1, tolerance) << term;
  }

  Model fit_penguins(const std::string& text) {
    Dataset data = engine.where(engine.read({GDM_SOURCE "/examples/penguins/penguins.csv"}), "body_mass_g > 0");
    return engine.fit(engine.parse({.name = "m.gdm", .text = text}), data);
  }
};

// The values are those of statsmodels' OLS and GLM, which follow R's conventions. R also counts the sd in AIC and BIC.
TEST_F(Regressions, HaveTheStandardErrorsOfLmAndGlm) {
  const Model linear = fit_penguins("body_mass_g ~ normal(mean = linear(flipper_length_mm, species))");
  expect_term(linear, "flipper_length_mm", 40.70540077728463, 3.071019731409037, 1e-9);
  EXPECT_NEAR(figure(linear, "flipper_length_mm", "lower"), 34.6646825143997, 1e-7);
  EXPECT_NEAR(figure(linear, "flipper_length_mm", "upper"), 46.74611904016956, 1e-7);
  const InformationCriteria criteria(linear.record.log_likelihood.value_or(0), linear.record.parameters, 342);
  EXPECT_NEAR(criteria.aic, 5029.523063426064 + 2, 1e-6);
  EXPECT_NEAR(criteria.bic, 5044.862306374314 + std::log(342), 1e-6);

  expect_term(fit_penguins("body_mass_g ~ gamma(mean = exp(linear(flipper_length_mm, species)))"), "flipper_length_mm",
              0.009514358118778014, 0.0007516268304823003);
  expect_term(fit_penguins("body_mass_g ~ normal(mean = exp(linear(flipper_length_mm)))"), "flipper_length_mm",
              0.01166214792820755, 0.00033891414664835454);
  expect_term(fit_penguins("flipper_length_mm ~ poisson(rate = exp(linear(species) + log(bill_length_mm)))"),
              "species=Gentoo", -0.06865542673851749, 0.008502788488426434);
  const Model probit = fit_penguins(
      "let k = species = \"Chinstrap\"\nk ~ bernoulli(p = probit(linear(flipper_length_mm, bill_depth_mm)))");
  expect_term(probit, "bill_depth_mm", 0.27828880404798484, 0.05484331114430098, 1e-5);
  EXPECT_NEAR(figure(probit, "bill_depth_mm", "lower"), 0.17079788941223073, 1e-5);
}

// Longley's table and its certified values are from NIST's Statistical Reference Datasets, in the public domain.
TEST_F(Regressions, KeepTheirDigitsOnLongleysTable) {
  const Model model = fit("totemp ~ normal(mean = linear(others))", read_file(GDM_SOURCE "/tests/train/longley.csv"));
  expect_term(model, "intercept", -3482258.63459582, 890420.383607373, 1e-9);
  expect_term(model, "year", 1829.15146461355, 455.478499142212, 1e-9);
}

TEST_F(Regressions, TellHighPowersFromCopies) {
  // The noise alternates as the tenth difference does, so it is orthogonal to every polynomial of degree 9.
  std::string rows = "x,y\n";
  for (int x = 0, noise = 1; x <= 10; noise = -noise * (10 - x) / (x + 1), ++x)
    rows += fmt::format("{},{}\n", 1 + x / 8.0, std::pow(1 + x / 8.0, 9) - 3 * (1 + x / 8.0) + noise / 1024.0);
  const Model model = fit("y ~ normal(mean = linear(poly(x, degree = 9), 2 * x + 1))", rows);
  // The bounds are the errors of LAPACK's QR on these rows.
  EXPECT_NEAR(figure(model, "x^9", "estimate"), 1, 1.3e-4);
  EXPECT_NEAR(figure(model, "x", "estimate"), -3, 0.045);
  EXPECT_THAT(notes.text, HasSubstr("a linear copy of other columns: '2 * x + 1'\n"));
}

TEST_F(Regressions, HaveOneInterceptInASum) {
  const std::string rows = RandomTable(300, 0.1).csv();
  for (const char* form :
       {"v ~ normal(mean = {})", "y ~ categorical(p = softmax({}))", "f ~ bernoulli(p = logistic({} - v / 3))"}) {
    const auto with = [&](const char* sum) { return fit(fmt::format(fmt::runtime(form), sum), rows); };
    const Model sum = with("linear(u) + linear(g, u > 1)");
    EXPECT_THAT(score(sum, rows), near(score(with("linear(u, g, u > 1)"), rows), 1e-5)) << form;
  }
}

TEST_F(Regressions, ThatFitPerfectlyGetOneRowOfSpread) {
  const Model model = fit("y ~ normal(mean = linear(x))", "x,y\n1,2\n2,4\n3,6\n4,8\n");
  EXPECT_NEAR(estimate(model, "sd"), std::sqrt(5.0 / (4 + 1)), 1e-6);
  EXPECT_NEAR(estimate(model, "mean", "x"), 2, 1e-12);
  EXPECT_EQ(model.record.termination, Termination::converged);
  EXPECT_THAT(notes.text, HasSubstr("because there is no spread: 'y'"));
}

TEST_F(Regressions, NoteALevelOfOnlyZeroCounts) {
  const Model model = fit("k ~ poisson(rate = exp(linear(g)))", "g,k\na,3\na,5\nb,0\nb,0\n");
  EXPECT_THAT(notes.text, HasSubstr("separated by 'g'"));
  EXPECT_GT(estimate(model, "rate", "g=b"), -10);
}

TEST_F(Regressions, NameTheRowWhoseColumnGivesNoValidParameter) {
  const std::string rows = "k,n,se\n1,4,1\n5,3,0\n2,,1\n";
  EXPECT_THAT(error_of([&] { fit("k ~ normal(sd = se)", rows); }), HasSubstr(":3: column 'se' gives 'sd'"));
  EXPECT_THAT(error_of([&] { fit("k ~ binomial(n = n)", rows); }), HasSubstr(":4: column 'n' gives 'n'"));
  EXPECT_THAT(error_of([&] { fit("k ~ binomial(n = n)", "k,n\n1,4\n5,3\n"); }),
              HasSubstr(":3: column 'k': 5 is outside"));
}

TEST_F(Regressions, GiveThePredictionIntervalOfTheirDensity) {
  const Model model = fixed("t ~ exponential(rate = exp(linear(x, weights = {x: 1}, intercept = 0)))");
  const std::string rows = "x\n0\n-20\n";
  EXPECT_THAT(predict(model, rows, "lower"), near({-std::log(0.975), -std::log(0.975) * std::exp(20)}, 1e-4));
  EXPECT_NEAR(predict(model, rows, "upper")[0], -std::log(0.025), 1e-11);
  EXPECT_NEAR(ask(model, "P(t > 2 | x = 1)"), std::exp(-2 * std::exp(1)), 1e-13);
  EXPECT_NEAR(ask(model, "E(t | t > 2, x = 1)"), 2 + std::exp(-1), 1e-6);
}

TEST_F(Regressions, StaySparseOverManyLevels) {
  std::string rows = "id,k\n";
  for (int id = 0; id < 100000; ++id) rows += fmt::format("n{0},{1}\nn{0},{2}\n", id, id % 3, id % 5);
  const Model model = fit("k ~ normal(mean = linear(id, weights ~ normal(0, 1), intercept = 0), sd = 1)", rows);
  EXPECT_NEAR(predict(model, "id\nn14\n", "k")[0], (2 + 4) / (2.0 + 1), 1e-6);
}

class AnyRegression : public Workspace, public ::testing::WithParamInterface<const char*> {
 protected:
  const std::string text =
      "let size = exp(v / 4)\nlet count = (v > 0) + 2 * (v > 1)\n" + std::string(GetParam()) + '\n';
  RandomTable random{400, 0.1};
};

TEST_P(AnyRegression, TakesAWeightAsRepeatedRows) {
  RandomTable repeated = random;
  RandomTable weighted = random;
  weighted.cells[0].emplace_back("w");
  for (std::size_t row = 1; row < random.cells.size(); ++row) {
    weighted.cells[row].push_back(std::to_string(1 + row % 3));
    repeated.cells.insert(repeated.cells.end(), row % 3, random.cells[row]);
  }
  const Model one = fit(text + "weight w", weighted.csv());
  const Model other = fit(text, repeated.csv());
  EXPECT_THAT(score(one, random.csv()), near(score(other, random.csv()), 1e-4));
  if (other.factors[0].figures.empty()) return;
  EXPECT_THAT(one.factors[0].figures.at("std_error"), near(other.factors[0].figures.at("std_error"), 1e-4));
}

TEST_P(AnyRegression, IgnoresTheUnitsOfItsInputs) {
  RandomTable other = random;
  other.set_affine("u", "u", 1 << 20, 1e9);
  EXPECT_THAT(score(fit(text, other.csv()), other.csv()), near(score(fit(text, random.csv()), random.csv()), 1e-4));
}

TEST_P(AnyRegression, ScoresTheSameOnceSavedOrWritten) {
  const Model model = fit(text, random.csv());
  const std::string fresh = RandomTable(50, 0.2, 2).csv();
  const std::string json = to_json(model);
  const Model loaded = from_json("m.json", json, engine.registry());
  EXPECT_EQ(score(loaded, fresh), score(model, fresh));
  EXPECT_EQ(to_json(loaded), json);
  EXPECT_THAT(score(fixed(fixed_model_text(model)), fresh), near(score(model, fresh), 1e-9));
}

INSTANTIATE_TEST_SUITE_P(
    All, AnyRegression,
    ::testing::Values("v ~ normal(mean = linear(u) + linear(g), sd = exp(linear(u)))",
                      "v | f ~ student(location = linear(u), shared scale, df = 5)",
                      "size ~ gamma(mean = exp(linear(u, g) - (f = \"yes\") / 4))",
                      "count ~ binomial(n = 3, p = cloglog(linear(u)))",
                      "category(y, levels = [\"c\", \"a\", \"b\"]) ~ ordinal(score = linear(u, g))",
                      "v, size ~ mvnormal(mean = linear(u, f))"));

}  // namespace
}  // namespace gdm::test
