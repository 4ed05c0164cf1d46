#include <gtest/gtest.h>

#include <gdm/link.hpp>
#include <numbers>

#include "registry/registry.hpp"

namespace gdm::test {
namespace {

struct Point {
  double log_odds, first, second;
};

/// From enough rows to reach the vectorised loop.
Point link_at(const std::string& name, double x) {
  static const Registry registry;
  constexpr int rows = 17;
  std::array<std::array<double, rows>, 3> out{};
  out[0].fill(x);
  Named<CurvedLink>(*registry.find(PluginKind::link, name))->apply(rows, out[0].data(), out[1].data(), out[2].data());
  for (const auto& each : out) EXPECT_NEAR(each.front(), each.back(), 1e-10 * (1 + std::abs(each.back()))) << x;
  return {.log_odds = out[0][0], .first = out[1][0], .second = out[2][0]};
}

TEST(Links, DerivativesMatchDifferences) {
  constexpr double step = 1e-5;
  for (const std::string name : {"probit", "cloglog"}) {
    for (const double x : {-200.0, -30.0, -8.0, -3.0, -2.99, -0.7, 0.0, 0.4, 3.5, 4.0, 12.0, 30.0, 45.0}) {
      const Point at = link_at(name, x);
      const Point above = link_at(name, x + step);
      const Point below = link_at(name, x - step);
      EXPECT_NEAR(at.first, (above.log_odds - below.log_odds) / (2 * step), 1e-7 * at.first) << name << x;
      EXPECT_NEAR(at.second, (above.first - below.first) / (2 * step), 1e-7 * at.first) << name << x;
    }
  }
}

// SciPy's log_ndtr(x) - log_ndtr(-x).
TEST(Links, ProbitIsExactInBothTails) {
  for (const auto& [x, log_odds] : {std::pair(0.3, 0.48069265658036914),
                                    {5, 15.064998107337114},
                                    {29.9, 451.3229124585287},
                                    {30.1, 457.32956441638237},
                                    {200, 20006.21728089819}}) {
    EXPECT_NEAR(link_at("probit", x).log_odds / log_odds, 1, 1e-14);
    EXPECT_NEAR(link_at("probit", -x).log_odds / log_odds, -1, 1e-14);
  }
  EXPECT_NEAR(link_at("probit", 1e9).second, 1, 1e-12);
}

TEST(Links, CloglogIsExactInBothTails) {
  EXPECT_NEAR(link_at("cloglog", 0).log_odds, std::log(std::numbers::e - 1), 1e-15);
  EXPECT_NEAR(link_at("cloglog", 10).log_odds / std::exp(10), 1, 1e-15);
  EXPECT_NEAR(link_at("cloglog", -40).second / std::exp(-40), 0.5, 1e-15);
  EXPECT_DOUBLE_EQ(link_at("cloglog", -1000).log_odds, -1000);
  EXPECT_DOUBLE_EQ(link_at("cloglog", -1000).first, 1);
  const Point far = link_at("cloglog", 1000);
  EXPECT_TRUE(std::isfinite(far.log_odds + far.first * far.first + far.second));
}

}  // namespace
}  // namespace gdm::test
