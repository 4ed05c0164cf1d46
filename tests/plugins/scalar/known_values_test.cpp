#include <fmt/format.h>

#include <numbers>

#include "questions.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using KnownValues = Workspace;

TEST_F(KnownValues, LogDensitiesAndUpperTailsAreSciPys) {
  struct Case {
    const char* density;
    double x, log_density, survival;
  };
  const Case cases[] = {
      {"binomial(10, 0.3)", 0, -3.56674943938732, 0.9717524751},
      {"binomial(10, 0.3)", 4, -1.60883335021867, 0.1502683326},
      {"binomial(10, 0.3)", 10, -12.0397280432594, 0},
      {"binomial(1000000, 0.3)", 300400, -7.42760639422435, 0.191059940869792},
      {"poisson(3.5)", 0, -3.5, 0.969802616577682},
      {"poisson(3.5)", 5, -2.02367690030521, 0.142386446904222},
      {"poisson(3.5)", 400, -1502.89551058509, 0},
      {"negbinomial(4, 1.5)", 0, -1.94892447619539, 0.857572826945338},
      {"negbinomial(4, 1.5)", 7, -3.03321246015431, 0.154627961502564},
      {"negbinomial(4, 1.5)", 300, -94.5111217239466, 2.41510386156506e-41},
      {"normal(1, 2)", -3, -3.61208571376462, 0.977249868051821},
      {"lognormal(0.5, 2)", 0.01, -0.264760856264238, 0.994653660654092},
      {"lognormal(0.5, 2)", 40, -6.5720841894873, 0.0554187902091297},
      {"student(1, 2, 3.5)", -30, -11.2302260899303, 0.999881093811044},
      {"student(1, 2, 3.5)", 2, -1.83785473266509, 0.323425219661275},
      {"student(0, 1, 200)", 9, -35.0939374579603, 8.85469146163242e-17},
      {"laplace(1, 2)", -3, -3.38629436111989, 0.932332358381694},
      {"laplace(1, 2)", 90, -45.8862943611199, 2.35974763576306e-20},
      {"cauchy(1, 2)", -3, -3.44731497884345, 0.852416382349567},
      {"cauchy(1, 2)", 1000000000000.0, -55.7136249371446, 6.36619772368218e-13},
      {"vonmises(1, 2)", -1, -3.49416428098659, 0.98269020636933},
      {"vonmises(1, 19)", 1.25, -0.0441454781056549, 0.140181421094821},
      {"vonmises(1, 21)", 1.25, -0.0556181735491603, 0.128050334155575},
      {"vonmises(1, 5000)", 1.01, 3.08963514332931, 0.239756469386499},
      {"exponential(2)", 0, 0.693147180559945, 1},
      {"exponential(2)", 40, -79.3068528194401, 1.80485138784542e-35},
      {"gamma(0.4, 2)", 1e-08, 10.5329894808936, 0.999061662172828},
      {"gamma(0.4, 2)", 30, -62.5601373744751, 3.3511582043848e-28},
      {"gamma(shape = 30, mean = 6)", 5, -1.30020213355609, 0.817896084022545},
      {"weibull(1.5, 2)", 0.1, -1.79672854911628, 0.988881927838342},
      {"weibull(1.5, 2)", 25, -43.2189915744569, 6.40787713390162e-20},
      {"beta(0.5, 30)", 0.001, 4.54893040389384, 0.807237306159537},
      {"beta(0.5, 30)", 0.9, -65.5982201649217, 1.07934113372455e-31},
      {"uniform(-1, 3)", -1, -1.38629436111989, 1},
      {"uniform(-1, 3)", 2, -1.38629436111989, 0.25},
      {"uniform(-1, 3)", 3, -1.38629436111989, 0},
      {"halfnormal(2)", 0, -0.918938533204673, 1},
      {"halfnormal(2)", 21, -56.0439385332047, 8.6380126356184e-26},
      {"halfcauchy(2)", 0, -1.1447298858494, 1},
      {"halfcauchy(2)", 500, -12.1876677214459, 0.00254646550837889},
      {"invgamma(3, 2)", 0.05, -26.6307765446641, 0.999999999999996},
      {"invgamma(3, 2)", 70, -15.636258035649, 3.80491504270776e-06},
  };
  for (const Case& expected : cases) {
    SCOPED_TRACE(fmt::format("{} at {}", expected.density, expected.x));
    const Model model = fixed(fmt::format("x ~ {}", expected.density));
    const Distribution& distribution = *model.factors[0].distribution;
    EXPECT_NEAR(log_density(distribution, expected.x), expected.log_density,
                1e-12 * (1 + std::abs(expected.log_density)));
    EXPECT_NEAR(probability(distribution, expected.x, infinity), expected.survival, 1e-9 * expected.survival);
  }
}

TEST_F(KnownValues, HugeCountsAndShapesReachTheirNormalLimit) {
  // Each has a mean and a variance of 1e14.
  for (const char* density :
       {"poisson(1e14)", "gamma(1e14, 1)", "negbinomial(1e14, 1e25)", "student(1e14, 1e7, 1e15)"}) {
    const Model model = fixed(fmt::format("x ~ {}", density));
    EXPECT_NEAR(log_density(*model.factors[0].distribution, 1e14 + 1e7), -std::log(2e14 * std::numbers::pi) / 2 - 0.5,
                1e-6)
        << density;
  }
}

}  // namespace
}  // namespace gdm::test
