// Estimates at the edges: bounds, optima at infinity, large offsets and tiny units.

#include <fmt/format.h>

#include <numeric>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

class Boundaries : public Workspace {
 protected:
  static std::string column(int rows, const std::function<double(Random&)>& draw) {
    std::string text = "x\n";
    for (int row = 0; row < rows; ++row) {
      Random random(5, row);
      text += fmt::format("{}\n", draw(random));
    }
    return text;
  }

  double mean_score(const std::string& density, const std::string& csv) {
    const Model model = fit("x ~ " + density, csv);
    EXPECT_EQ(model.record.termination, Termination::converged) << density;
    const std::vector<double> scores = score(model, csv);
    return std::reduce(scores.begin(), scores.end()) / static_cast<double>(scores.size());
  }
};

TEST_F(Boundaries, BinomialNeedsItsTrials) {
  EXPECT_THAT(error_of([&] { fit("x ~ binomial()", "x\n1\n2\n"); }), HasSubstr("binomial(n = 10)"));
  EXPECT_THAT(error_of([&] { fit("x ~ binomial(n = 2.5)", "x\n1\n2\n"); }), HasSubstr("whole number"));
  EXPECT_THAT(error_of([&] { fit("x ~ binomial(n = 3)", "x\n1\n4\n"); }), HasSubstr("4 is outside the support"));
  EXPECT_EQ(score(fixed("x ~ binomial(3, 0.5)"), "x\n4\n")[0], -infinity);
}

TEST_F(Boundaries, UniformRespectsFixedBounds) {
  EXPECT_THAT(error_of([&] { fixed("x ~ uniform(2, 2)"); }), HasSubstr("must be above 'lower'"));
  EXPECT_THAT(error_of([&] { fit("x ~ uniform(lower = 0)", "x\n1\n-2\n"); }), HasSubstr("-2 is outside the support"));
  EXPECT_EQ(estimate(fit("weight w\nx ~ uniform(lower = 0)", "x,w\n1,1\n3,0.01\n9,0\n"), "upper"), 3);
}

TEST_F(Boundaries, ALevelAtTheEdgeOfTheSupportIsRepaired) {
  const std::string csv = "g,x\na,0\na,0\nb,1\nb,3\nc,4\nc,4\n";
  for (const char* density : {"poisson()", "binomial(n = 4)", "negbinomial()", "negbinomial(shape = 2)",
                              "exponential()", "halfnormal()", "halfcauchy()", "cauchy(location = 0)"}) {
    notes.text.clear();
    const Model model = fit(fmt::format("g ~ categorical()\nx | g ~ {}", density), csv);
    EXPECT_THAT(notes.text, HasSubstr("no spread: 'x' for g=a")) << density;
    EXPECT_EQ(model.record.termination, Termination::converged) << density;
    EXPECT_THAT(score(model, "g,x\na,1\nc,3\n"), testing::Each(testing::Gt(-15))) << density;
  }
}

TEST_F(Boundaries, AnOptimumAtInfinityEndsAtTheLimitingDensity) {
  for (const int rows : {30, 20000}) {
    const std::string counts = column(rows, [](Random& random) { return std::floor(3 + 4 * random.uniform()); });
    EXPECT_NEAR(mean_score("negbinomial()", counts), mean_score("poisson()", counts), 1e-9);
    const std::string flat = column(rows, [](Random& random) { return random.uniform(); });
    EXPECT_NEAR(mean_score("student()", flat), mean_score("normal()", flat), 1e-9);
  }
}

TEST_F(Boundaries, AScaleThatCollapsesOntoTiesHasNotConverged) {
  for (const char* density : {"cauchy()", "student()", "halfcauchy()"}) {
    EXPECT_NE(fit(fmt::format("x ~ {}", density), "x\n0\n0\n0\n0\n3\n5\n").record.termination, Termination::converged)
        << density;
  }
}

TEST_F(Boundaries, TinyUnitsChangeOnlyTheJacobian) {
  const auto in_units = [](double size) {
    return column(500, [=](Random& random) { return size * std::exp(standard_normal(random)); });
  };
  for (const char* density :
       {"lognormal()", "student()", "laplace()", "cauchy()", "exponential()", "gamma()", "gamma(shape = 2)",
        "weibull()", "uniform()", "halfnormal()", "halfcauchy()", "invgamma()"}) {
    EXPECT_NEAR(mean_score(density, in_units(1e-12)) + std::log(1e-12), mean_score(density, in_units(1)), 1e-9)
        << density;
  }
}

TEST_F(Boundaries, AnOffsetCostsOnlyTheDigitsThatItTakesFromTheCells) {
  const auto about = [](double centre) {
    return column(500,
                  [=](Random& random) { return centre + std::round(64 * std::sinh(standard_normal(random))) / 64; });
  };
  for (const char* density : {"student()", "laplace()", "cauchy()", "uniform()"}) {
    EXPECT_NEAR(mean_score(density, about(1e9)), mean_score(density, about(0)), 1e-6) << density;
  }
  for (const char* density : {"lognormal()", "gamma()", "invgamma()"}) {
    EXPECT_NEAR(mean_score(density, about(1e9)), mean_score("normal()", about(0)), 1e-5) << density;
  }
  EXPECT_NEAR(mean_score("weibull()", about(1e9)), mean_score("weibull()", about(1e7)), 1e-5);
}

TEST_F(Boundaries, LaplaceFindsTheMedianOfManyRows) {
  std::string csv = "x,w\n";
  for (int row = 0; row < 50000; ++row)
    csv += fmt::format("{},{}\n", row * 7919 % 50000, row * 7919 % 50000 == 0 ? 30002 : 1);
  EXPECT_EQ(estimate(fit("x ~ laplace()", csv), "location"), 24999.5);
  EXPECT_EQ(estimate(fit("weight w\nx ~ laplace()", csv), "location"), 9999);
}

}  // namespace
}  // namespace gdm::test
