#include "model/quadrature.hpp"
#include "infer/inversion.hpp"

#include <numbers>

#include "questions.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using std::numbers::pi;

std::shared_ptr<const Distribution> completed(Domain support, const std::function<double(double)>& formula) {
  return complete_by_quadrature(std::make_shared<ScoreOnly>(formula), support);
}

TEST(Quadrature, FindsTheMassAtAnyLocationAndScale) {
  for (const auto& place : {std::pair(170.0, 6.0), {0, 1e-9}, {-3e-7, 1e-9}, {1e9, 1e3}, {1e9, 1}, {0, 1e30}}) {
    const double location = place.first;
    const double scale = place.second;
    SCOPED_TRACE(testing::PrintToString(place));
    const auto gumbel = completed(real, [=](double x) {
      const double z = (x - location) / scale;
      return -std::log(scale) - z - std::exp(-z);
    });
    const double tolerance = 1e-9 + 2e-16 * std::abs(location) / scale;  // x itself has no more digits
    for (const double z : {-2.0, 0.0, 0.5, 3.0}) {
      EXPECT_NEAR(probability(*gumbel, -infinity, location + z * scale), std::exp(-std::exp(-z)), tolerance);
    }
    const auto [mean, variance] = moments(*gumbel);
    EXPECT_NEAR((mean - location) / scale, std::numbers::egamma, tolerance);
    EXPECT_NEAR(variance / scale / scale, pi * pi / 6, 2 * tolerance);
  }
}

TEST(Quadrature, KeepsHeavyTailsAndKnowsWhichMomentsExist) {
  const auto cauchy = completed(real, [](double x) { return -std::log(pi * (1 + x * x)); });
  EXPECT_NEAR(probability(*cauchy, 1e15, infinity) * pi * 1e15, 1, 1e-6);
  EXPECT_TRUE(std::isnan(moments(*cauchy).first));
  const auto lomax = completed(nonnegative, [](double x) { return std::log(2) - 3 * std::log1p(x); });
  EXPECT_NEAR(moments(*lomax).first, 1, 1e-9);
  EXPECT_EQ(moments(*lomax).second, infinity);
}

TEST(Quadrature, IntegratesPolesAtBothEnds) {
  const auto arcsine = completed(unit, [](double x) { return -std::log(pi * std::sqrt(x * (1 - x))); });
  for (const double x : {1e-20, 0.3, 1 - 1e-12}) {
    EXPECT_NEAR(probability(*arcsine, 0, x), 2 / pi * std::atan2(std::sqrt(x), std::sqrt(1 - x)), 1e-9);
  }
  const auto steep = completed(unit, [](double x) { return std::log(0.01) - 0.99 * std::log(x); });
  for (const double x : {1e-200, 1e-50, 0.5}) EXPECT_NEAR(probability(*steep, 0, x), std::pow(x, 0.01), 1e-9);
}

TEST(Quadrature, FindsSeparateModes) {
  const auto two =
      completed(real, [](double x) { return std::max(-std::abs(x + 5e3), -std::abs(x - 7e4)) - std::log(4); });
  EXPECT_NEAR(probability(*two, 0, infinity), 0.5, 1e-9);
}

TEST(Quadrature, RefusesADensityWhoseMassIsNotOne) {
  const auto doubled = completed(real, [](double x) { return -std::abs(x); });
  EXPECT_THAT(error_of([&] { moments(*doubled); }), HasSubstr("a mass of 2, not 1"));
}

TEST(QuantileSearch, FindsTheLeastPoint) {
  const auto search = [](const std::function<double(double)>& cdf, double share, double mean, double sd,
                         Domain support) {
    QuantileSearch steps(share, mean, sd, support);
    while (!steps.done()) steps.take(cdf(steps.x()));
    return steps.x();
  };
  EXPECT_NEAR(search([](double at) { return 1 / (1 + std::exp(1e6 - at)); }, 0.75, 0, 1e-3, real), 1e6 + std::log(3),
              1e-8);
  EXPECT_NEAR(search([](double at) { return std::pow(std::min(at, 1.0), 0.01); }, 0.025, 0.01, 0.07, positive) /
                  std::pow(0.025, 100),
              1, 1e-10);
  const auto die = [](double at) { return std::clamp(std::floor(at) / 6, 0.0, 1.0); };
  EXPECT_EQ(search(die, 0.5, 40.5, 0.1, count), 3);
  EXPECT_NEAR(search(die, 0.5, 40.5, 0.1, real), 3, 1e-14);
  EXPECT_TRUE(std::isnan(search(die, 1.5, 0, 1, real)));
  EXPECT_TRUE(std::isnan(search([](double) { return missing_number; }, 0.5, 0, 1, real)));
}

}  // namespace
}  // namespace gdm::test
