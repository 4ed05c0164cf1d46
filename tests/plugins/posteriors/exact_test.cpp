// Expected values are textbook formulas, or from SciPy where a comment names its function.

#include <fmt/format.h>

#include <numbers>
#include <numeric>

#include "api/draws_table.hpp"
#include "model/parameters.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

constexpr const char* coins = "coin\n1\n1\n1\n1\n1\n1\n1\n0\n0\n0\n";
constexpr const char* line = "x,y\n1,1.2\n2,1.9\n3,3.4\n4,3.9\n5,5.3\n6,5.8\n";
constexpr const char* baskets = "a,b,c\n3,1,0\n1,2,4\n";

double log_normal(double x, double mean, double variance) {
  return -((x - mean) * (x - mean) / variance + std::log(2 * std::numbers::pi * variance)) / 2;
}

double log_student(double x, double location, double squared_scale, double df) {
  return std::lgamma((df + 1) / 2) - std::lgamma(df / 2) - std::log(df * std::numbers::pi * squared_scale) / 2 -
         (df + 1) / 2 * std::log1p((x - location) * (x - location) / squared_scale / df);
}

std::pair<double, double> mean_and_variance(const std::vector<double>& x) {
  const auto size = static_cast<double>(x.size());
  const double mean = std::reduce(x.begin(), x.end()) / size;
  return {mean, std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / size - mean * mean};
}

class Exact : public Workspace {
 protected:
  Model exact(const std::string& model, std::string_view csv) { return fit(model + "\nfit exact()", csv); }
  std::string refusal(const std::string& model, std::string_view csv) {
    return error_of([&] { exact(model, csv); });
  }
  std::pair<double, double> drawn(const Model& model, const std::string& column) {
    return mean_and_variance(numbers(engine.sample(model, {.rows = 40000}), column));
  }
  /// The mean, the sd and the interval of an unknown of the last factor.
  static std::vector<double> marginal(const Model& model, const std::string& parameter, const std::string& term = {}) {
    for (const ParameterRow& row : parameter_rows(model, model.factors.back())) {
      const auto figure = [&](const char* name) { return figure_of(model.factors.back(), row, name); };
      if (row.parameter == parameter && (term.empty() || row.term == term))
        return {row.estimate, figure("std_error"), figure("lower"), figure("upper")};
    }
    throw Error("no unknown " + parameter);
  }
};

TEST_F(Exact, ACoinHasABetaPosterior) {
  const Model model = exact("coin ~ bernoulli(p ~ beta(2, 2))", coins);
  EXPECT_NEAR(ask(model, "P(coin = 1)"), 9.0 / 14, 1e-14);
  // beta(9, 5)
  EXPECT_THAT(marginal(model, "p"), near({9.0 / 14, 0.123717914826348, 0.385738338249296, 0.861420661109839}, 1e-12));
  EXPECT_NEAR(ask(exact("coin ~ bernoulli(p ~ beta(3, 1))", coins), "P(coin = 1)"), 10.0 / 14, 1e-14);
}

TEST_F(Exact, AFlatPriorGivesTheRuleOfSuccessionAndSmoothingAddsToIt) {
  EXPECT_NEAR(ask(exact("coin ~ bernoulli()", coins), "P(coin = 1)"), 8.0 / 12, 1e-14);
  EXPECT_NEAR(ask(exact("coin ~ bernoulli(p ~ uniform(0, 1))", coins), "P(coin = 1)"), 8.0 / 12, 1e-14);
  EXPECT_NEAR(ask(exact("coin ~ bernoulli(smoothing = 3)", coins), "P(coin = 1)"), 11.0 / 18, 1e-14);
}

TEST_F(Exact, CategoriesAreCountedByLevelOrTogether) {
  const char* rows = "g,x\nu,a\nu,a\nu,b\nv,c\nv,\nw,\n";
  const Model model = exact("g ~ categorical()\nx | g ~ categorical(p ~ dirichlet([1, 2, 3]))", rows);
  EXPECT_NEAR(ask(model, "P(x = \"a\" | g = \"u\")"), 3.0 / 9, 1e-14);
  EXPECT_NEAR(ask(model, "P(x = \"c\" | g = \"v\")"), 4.0 / 7, 1e-14);
  EXPECT_NEAR(ask(model, "P(x = \"b\" | g = \"w\")"), 2.0 / 6, 1e-14);
  const Model shared = exact("g ~ categorical()\nx | g ~ categorical(shared p ~ dirichlet([1, 2, 3]))", rows);
  EXPECT_NEAR(ask(shared, "P(x = \"c\" | g = \"w\")"), 4.0 / 10, 1e-14);
}

TEST_F(Exact, EachWordIsPresentWithItsOwnBeta) {
  const Model model = exact("words(text) ~ bernoulli(p ~ beta(1, 2))", "text\nred red fox\nred hen\nred\n");
  EXPECT_THAT(score(model, "text\nfox red\n"), near({std::log(2.0 / 6 * 4 / 6 * 4 / 6)}, 1e-13));
  EXPECT_NEAR(estimate(model, "p", "red"), 4.0 / 6, 1e-14);
}

TEST_F(Exact, ABinomialPredictsABetaBinomial) {
  const Model model = exact("k ~ binomial(n = trials, p ~ beta(2, 3))", "k,trials\n3,10\n,4\n7,15\n");
  // betabinom(n, 12, 18)
  EXPECT_THAT(score(model, "k,trials\n4,12\n0,3\n"), near({-1.67711974091437, -1.47037747833043}, 1e-12));
  EXPECT_THAT(predict(model, "trials\n12\n", "sd"), near({std::sqrt(3.90193548387097)}, 1e-12));
  EXPECT_THAT(predict(model, "trials\n12\n", "lower"), near({1}, 0));
  EXPECT_THAT(predict(model, "trials\n12\n", "upper"), near({9}, 0));

  const Model ten = exact("k ~ binomial(n = 10)", "k\n3\n7\n");
  EXPECT_NEAR(ask(ten, "P(k <= 3)"), 0.217600876980865, 1e-12);
  EXPECT_NEAR(ask(ten, "P(k = 10)"), 0.0041656591059309, 1e-14);
  EXPECT_NEAR(drawn(ten, "k").second, 2.5 * 32 / 23, 0.1);
}

TEST_F(Exact, ABetaBinomialOfManyTrialsKeepsItsTails) {
  const Model model = exact("k ~ binomial(n = 50000)", "k\n30000\n");
  // Sums of its probabilities, to 40 digits.
  EXPECT_NEAR(ask(model, "P(k <= 29900)"), 0.260643655369911, 1e-10);
  EXPECT_NEAR(ask(model, "P(k > 32000)") / 3.80680510433893e-39, 1, 1e-9);
}

TEST_F(Exact, AMultinomialPredictsADirichletMultinomial) {
  const Model model = exact("a, b, c ~ multinomial(p ~ dirichlet([1, 2, 3]))", baskets);
  // dirichlet_multinomial with (5, 5, 7), and with (5, 7)
  EXPECT_THAT(score(model, "a,b,c\n2,0,3\n2,,3\n0,0,0\n"), near({-2.78192004966866, -1.24319351747922, 0}, 1e-12));
  // quad of beta(5, 12).pdf(p) * poisson(5.5 * p).cdf(1)
  EXPECT_NEAR(ask(model, "P(a <= 1)"), 0.538097968884346, 1e-10);
  const auto [mean, variance] = drawn(model, "a");
  EXPECT_NEAR(mean, 5.5 * 5 / 17, 0.03);
  EXPECT_NEAR(variance, 5.5 * 5 / 17 + 5.5 * 5.5 * 60 / (17 * 17 * 18), 0.07);
  EXPECT_THAT(refusal("a, b, c ~ multinomial()", "a,b,c\n3,1,0\n1,,4\n"), HasSubstr("'exact' cannot"));
}

TEST_F(Exact, WordsAreDrawnAndScoredAsFromAnUrn) {
  const Model model = exact("words(text) ~ multinomial()", "text\nred red fox\nhen\n");
  EXPECT_THAT(score(model, "text\nred red fox\n"), near({std::log(3 * 3.0 / 7 * 4 / 8 * 2 / 9)}, 1e-13));
  write("m.gdm", "words(text) ~ multinomial()\nfit exact()\n");
  write("t.csv", "text\nred red fox\nhen\n");
  // A text has Poisson(2) words, so its pairs of "red" number 2 E(p^2) on average, for p of beta(3, 4).
  const Outcome pairs = shell(
      "gdm fit m.gdm t.csv -o m.json >/dev/null && gdm sample m.json -n 40000 |"
      "awk '{n = gsub(/red/, \"\"); sum += n * (n - 1) / 2} END {print sum / 40000}'");
  EXPECT_NEAR(std::stod(pairs.out), 2 * 3.0 / 7 * 4 / 8, 0.025) << pairs.err;
}

TEST_F(Exact, APoissonPredictsANegativeBinomial) {
  const char* rows = "k\n2\n0\n7\n3\n";
  const Model model = exact("k ~ poisson(rate ~ gamma(2, 0.5))", rows);
  // nbinom(14, 4.5 / 5.5) and gamma(14, scale = 1 / 4.5)
  EXPECT_THAT(score(model, "k\n0\n3\n200\n"), near({-2.80938973647012, -1.59569722945619, -296.987952081498}, 1e-11));
  EXPECT_NEAR(ask(model, "P(k > 60)") / 5.56311076416946e-33, 1, 1e-10);
  EXPECT_THAT(marginal(model, "rate"),
              near({14 / 4.5, std::sqrt(14) / 4.5, 1.70087339473347, 4.94008798181308}, 1e-12));
  EXPECT_NEAR(drawn(model, "k").second, 14 / 4.5 * 5.5 / 4.5, 0.12);
  EXPECT_NEAR(estimate(exact("k ~ poisson(rate ~ gamma(shape = 2, mean = 4))", rows), "rate"), 14 / 4.5, 1e-14);
  EXPECT_NEAR(estimate(exact("k ~ poisson(rate ~ exponential(2))", rows), "rate"), 13.0 / 6, 1e-14);
  EXPECT_NEAR(estimate(exact("k ~ poisson()", rows), "rate"), 13.0 / 4, 1e-14);
}

TEST_F(Exact, WaitsPredictALomaxOrABetaPrime) {
  const char* rows = "t\n1\n2\n3\n";
  const Model model = exact("t ~ exponential(rate ~ gamma(2, 0.5))", rows);
  EXPECT_THAT(score(model, "t\n0\n4\n"), near({std::log(5 / 6.5), std::log(5 / 6.5 * std::pow(6.5 / 10.5, 6))}, 1e-13));
  EXPECT_NEAR(ask(model, "P(t > 1e6)") / std::pow(6.5 / (1e6 + 6.5), 5), 1, 1e-11);
  EXPECT_NEAR(ask(model, "E(t)"), 6.5 / 4, 1e-12);
  EXPECT_NEAR(drawn(model, "t").first, 6.5 / 4, 0.04);
  // betaprime(2.5, 9.5, scale = 6.5)
  const Model gamma = exact("t ~ gamma(shape = 2.5, rate ~ gamma(2, 0.5))", rows);
  EXPECT_THAT(score(gamma, "t\n1.5\n"), near({-1.03468860282697}, 1e-12));
  EXPECT_NEAR(ask(gamma, "P(t > 400)") / 2.24022408712733e-16, 1, 1e-10);
}

TEST_F(Exact, AKnownSdWeighsPrecisions) {
  const Model model = exact("y ~ normal(mean ~ normal(1, 2), sd = se)", "y,se\n3,1\n,1\n5,0.5\n");
  const double variance = 1 / (0.25 + 1 + 4);
  const double mean = variance * (0.25 + 3 + 20);
  const double half = 1.959963984540054 * std::sqrt(variance);
  EXPECT_THAT(marginal(model, "mean"), near({mean, std::sqrt(variance), mean - half, mean + half}, 1e-12));
  EXPECT_THAT(score(model, "y,se\n2,3\n900,1\n"),
              near({log_normal(2, mean, 9 + variance), log_normal(900, mean, 1 + variance)}, 1e-9));
}

TEST_F(Exact, ALevelWithoutRowsKeepsItsPrior) {
  const Model model = exact("g ~ categorical()\ny | g ~ normal(mean ~ normal(1, 2), sd = 3)", "g,y\nu,4\nu,6\nv,\n");
  EXPECT_NEAR(ask(model, "P(y > 4 | g = \"v\")"), std::erfc(3 / std::sqrt(26)) / 2, 1e-13);
  EXPECT_NEAR(ask(model, "E(y | g = \"u\")"), (0.25 + 10.0 / 9) / (0.25 + 2.0 / 9), 1e-12);
}

// With flat priors on k means and the sd, n rows leave n - k - 1 degrees of freedom.
TEST_F(Exact, FlatPriorsGiveStudentsTInTheFarTailsToo) {
  const Model model = exact("y ~ normal()", "y\n1\n2\n4\n9\n");
  const double squared_scale = 38.0 / 2 * 1.25;
  for (const double y : {4.0, 11.0, -300.0, 1e9, 1e40}) {
    EXPECT_THAT(score(model, fmt::format("y\n{}\n", y)), near({log_student(y, 4, squared_scale, 2)}, 1e-10));
    const double t = std::abs(y - 4) / std::sqrt(squared_scale);
    const double tail = 1 / (std::sqrt(2 + t * t) * (std::sqrt(2 + t * t) + t));
    EXPECT_NEAR(ask(model, fmt::format("P(y {} {})", y < 4 ? '<' : '>', y)) / tail, 1, 1e-10) << y;
  }
  // 38 / sd^2 is chi-squared with 2 degrees of freedom.
  const std::vector<double> sd = marginal(model, "sd");
  EXPECT_NEAR(sd[0], std::sqrt(19 * std::numbers::pi), 1e-9);
  EXPECT_EQ(sd[1], infinity);
  EXPECT_NEAR(sd[2], std::sqrt(-19 / std::log(0.025)), 1e-9);
  EXPECT_NEAR(sd[3], std::sqrt(-19 / std::log(0.975)), 1e-9);
}

TEST_F(Exact, ManyRowsAtALargeOffsetKeepTheirDigits) {
  std::string rows = "y\n";
  for (int i = 0; i < 3000; ++i) rows += fmt::format("{}\n", 1'000'000'000 + (i % 3 == 0 ? 1 : 0));
  const Model model = exact("y ~ normal()", rows);
  for (const int y : {0, 1, 3, 40}) {
    EXPECT_THAT(score(model, fmt::format("y\n{}\n", 1'000'000'000 + y)),
                near({log_student(y, 1.0 / 3, 2000.0 / 3 / 2998 * 3001 / 3000, 2998)}, 1e-9));
  }
}

TEST_F(Exact, LevelsShareAnSdOrAMeanOrNeither) {
  const char* rows = "g,y\nu,1\nu,2\nu,4\nu,9\nv,10\nv,12\nv,14\n";
  const auto given_v = [&](const std::string& arguments) {
    return score(exact("g ~ categorical(p = [0.5, 0.5])\ny | g ~ normal(" + arguments + ")", rows), "g,y\nv,15\n")[0] +
           std::log(2);
  };
  EXPECT_NEAR(given_v(""), log_student(15, 12, 8.0 * 4 / 3, 1), 1e-10);
  EXPECT_NEAR(given_v("shared sd"), log_student(15, 12, 46.0 / 4 * 4 / 3, 4), 1e-10);
  EXPECT_NEAR(given_v("shared mean, shared sd"), log_student(15, 52.0 / 7, (542 - 52.0 * 52 / 7) / 5 * 8 / 7, 5),
              1e-10);
  EXPECT_NEAR(given_v("mean = 11"), log_student(15, 11, 11.0 / 2, 2), 1e-10);
}

TEST_F(Exact, ALognormalIsTheNormalOfTheLogarithm) {
  const std::string rows = fmt::format("y\n{}\n{}\n{}\n{}\n", std::exp(1), std::exp(2), std::exp(4), std::exp(9));
  EXPECT_THAT(score(exact("y ~ lognormal()", rows), "y\n20\n"),
              near({log_student(std::log(20), 4, 23.75, 2) - std::log(20)}, 1e-10));
  EXPECT_NEAR(ask(exact("y ~ lognormal(sdlog = 1)", rows), "E(y)"), std::exp(4 + 1.25 / 2), 1e-9);
}

TEST_F(Exact, TheMeanOfAVectorHasANormalPosterior) {
  const char* rows = "a,b\n2,4\n,\n4,2\n";
  // The prior weighs as much as one row, so the mean has a third of the covariance, and a new row four thirds.
  const Model model = exact(
      "a, b ~ mvnormal(mean ~ mvnormal(mean = [0, 3], cov = [[3, 1.5], [1.5, 6]]), cov = [[3, 1.5], [1.5, 6]])", rows);
  EXPECT_THAT(marginal(model, "mean", "a"), near({2, 1, 2 - 1.959963984540054, 2 + 1.959963984540054}, 1e-12));
  EXPECT_THAT(score(model, "a,b\n,1\n4,1\n"),
              near({log_normal(1, 3, 8), log_normal(4, 2, 4) + log_normal(1, 4, 7)}, 1e-12));
  const Table draws = draws_table(model, 1);
  EXPECT_NEAR(mean_and_variance(numbers(draws, draws.columns.back()->info.name)).second, 2, 0.15);
  EXPECT_NEAR(estimate(exact("a, b ~ mvnormal(mean ~ normal(1, 2), cov = [[1, 0], [0, 1]])", rows), "mean", "b"),
              6.25 / 2.25, 1e-12);
}

TEST_F(Exact, LongleysRegressionHasItsCertifiedValues) {
  const Model model = exact("y ~ normal(mean = linear(others))", R"(y,x1,x2,x3,x4,x5,x6
60323,83,234289,2356,1590,107608,1947
61122,88.5,259426,2325,1456,108632,1948
60171,88.2,258054,3682,1616,109773,1949
61187,89.5,284599,3351,1650,110929,1950
63221,96.2,328975,2099,3099,112075,1951
63639,98.1,346999,1932,3594,113270,1952
64989,99,365385,1870,3547,115094,1953
63761,100,363112,3578,3350,116219,1954
66019,101.2,397469,2904,3048,117388,1955
67857,104.6,419180,2822,2857,118734,1956
68169,108.4,442769,2936,2798,120445,1957
66513,110.8,444546,4681,2637,121950,1958
68655,112.6,482704,3813,2552,123366,1959
69564,114.2,502601,3931,2514,125368,1960
69331,115.7,518173,4806,2572,127852,1961
70551,116.9,554894,4007,2827,130081,1962
)");
  // NIST's estimates and standard errors. Those divide the squares by 9, and the posterior's variance by 6.
  for (const auto& [term, value, error] : {std::tuple("intercept", -3482258.63459582, 890420.383607373),
                                           {"x1", 15.0618722713733, 84.9149257747669},
                                           {"x6", 1829.15146461355, 455.478499142212}}) {
    EXPECT_NEAR(marginal(model, "mean", term)[0] / value, 1, 1e-9) << term;
    EXPECT_NEAR(marginal(model, "mean", term)[1] / error, std::sqrt(1.5), 1e-9) << term;
  }
}

// quad over the sd, of the rows' joint normal density with the weights integrated out.
TEST_F(Exact, TheSdOfARegressionTakesAnyPrior) {
  const std::map<std::string, std::vector<double>> expected = {
      {"exponential(1)",
       {0.916933125685297, 0.378973654875537, 7.71282570596746, -0.474402992814815, -18.2728532406482}},
      {"uniform(0.3, 2)",
       {0.887268096194758, 0.526356066415676, 7.58038115082853, -0.593288086398409, -24.0631617317758}},
      {"laplace(0.4, 0.2)",
       {0.919456063332924, 0.371947298242841, 7.72449998690879, -0.450835989186273, -28.5544717065199}}};
  for (const auto& [prior, figures] : expected) {
    const Model model = exact(
        "y ~ normal(mean = linear(x, weights ~ normal(0.5, 0.3), intercept ~ normal(1, 2)), sd ~ " + prior + ")", line);
    const std::vector<double> scores = score(model, "x,y\n8,7.5\n8,20\n");
    EXPECT_THAT((std::vector{estimate(model, "mean", "x"), estimate(model, "sd"), predict(model, "x\n8\n", "y")[0],
                             scores[0], scores[1]}),
                near(figures, 1e-9))
        << prior;
  }
}

TEST_F(Exact, AnUnseenLevelAddsItsPrior) {
  const Model model =
      exact("y ~ normal(mean = linear(g, weights ~ normal(1, 2), intercept = 0), sd = 1)", "g,y\nu,4\nv,6\n");
  EXPECT_THAT(score(model, "g,y\nu,3\nnew,3\n"), near({log_normal(3, 3.4, 1.8), log_normal(3, 1, 5)}, 1e-12));
}

TEST_F(Exact, NewRowsAndDrawsFollowThePosterior) {
  const char* rows = "y\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n";
  const Model model = exact("y ~ normal()", rows);
  const auto [mean, variance] = drawn(model, "y");
  EXPECT_NEAR(mean, 6.5, 0.08);
  EXPECT_NEAR(variance, 143.0 / 8 * 13 / 12, 0.7);

  const Table draws = draws_table(model, 1);
  EXPECT_NEAR(mean_and_variance(numbers(draws, "y.mean")).second, 143.0 / 8 / 12, 0.15);
  std::vector<double> chi_squared = numbers(draws, "y.sd");
  for (double& sd : chi_squared) sd = 143 / (sd * sd);
  EXPECT_NEAR(mean_and_variance(chi_squared).first, 10, 0.25);
  EXPECT_NEAR(mean_and_variance(chi_squared).second, 20, 2);
}

TEST_F(Exact, DrawsOfSharesAndRatesFollowThePosterior) {
  const Table draws = draws_table(exact("coin ~ bernoulli()\nk ~ poisson()", "coin,k\n1,2\n1,0\n1,7\n0,3\n"), 1);
  EXPECT_NEAR(mean_and_variance(numbers(draws, "coin.p")).first, 4.0 / 6, 0.01);
  EXPECT_NEAR(mean_and_variance(numbers(draws, "k.rate")).first, 13.0 / 4, 0.05);
}

TEST_F(Exact, AWeightEqualsRepeatedRowsAndSavingChangesNothing) {
  const char* weighted = "w,g,x,k,j\n3,u,1.5,2,1\n1,v,2.5,0,4\n0,u,9,5,5\n2,v,4,3,0\n2,u,0.5,1,1\n";
  const char* repeated =
      "g,x,k,j\nu,1.5,2,1\nu,1.5,2,1\nu,1.5,2,1\nv,2.5,0,4\nv,4,3,0\nv,4,3,0\nu,0.5,1,1\nu,0.5,1,1\n";
  for (const std::string text : {"g ~ bernoulli()\nk | g ~ binomial(n = 6)",
                                 "g ~ categorical()\nk, j | g ~ multinomial()", "k ~ poisson()\nx ~ exponential()",
                                 "g ~ categorical()\nx | g ~ normal(mean ~ normal(0, 5), sd ~ halfcauchy(1))",
                                 "x ~ normal(mean = linear(k, g, weights ~ normal(0, 1)), sd ~ exponential(1))"}) {
    const Model model = exact(text + "\nweight w", weighted);
    const std::vector<double> scores = score(model, weighted);
    EXPECT_THAT(score(exact(text, repeated), weighted), near(scores, 1e-10)) << text;
    Engine::save(model, folder / "m.json");
    EXPECT_EQ(score(engine.load(folder / "m.json"), weighted), scores) << text;
  }
}

TEST_F(Exact, AnImproperPosteriorNamesThePriorToAdd) {
  EXPECT_THAT(refusal("y ~ normal()", "y\n1\n2\n"), HasSubstr("sd ~ exponential(1)"));
  EXPECT_THAT(refusal("y ~ normal(mean = linear(x), sd ~ exponential(1))", "x,y\n1,2\n2,4\n3,6\n4,8\n"),
              HasSubstr("sd ~ lognormal(0, 1)"));
  EXPECT_THAT(refusal("g ~ categorical()\ny | g ~ normal(sd = 1)", "g,y\nu,1\nu,2\nv,\n"),
              HasSubstr("mean ~ normal(0, 10)"));
  EXPECT_THAT(refusal("g ~ categorical()\nk | g ~ poisson()", "g,k\nu,1\nu,2\nv,\n"), HasSubstr("rate ~ gamma(1, 1)"));
}

TEST_F(Exact, OtherFamiliesAreRefused) {
  for (const char* text :
       {"y ~ student()", "y ~ normal(mean ~ cauchy(0, 1))", "y ~ normal(sd = exp(linear(x)))",
        "y ~ normal(mean = linear(x, weights ~ laplace(0, 1)))", "x ~ poisson(rate ~ lognormal(0, 1))",
        "x ~ binomial(n = 9, p ~ uniform(0.2, 1))", "y ~ gamma(shape = 2, mean ~ gamma(1, 1))"}) {
    EXPECT_THAT(refusal(text, line), HasSubstr("'exact' cannot")) << text;
  }
}

}  // namespace
}  // namespace gdm::test
