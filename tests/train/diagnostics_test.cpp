#include "train/diagnostics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

namespace gdm::test {
namespace {

/// x[t] = link * x[t - 1] + u[t] - 0.5, from a generator whose numbers the standard fixes.
std::vector<double> autoregression(int count, double link) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<double> draws(count);
  double last = 0;
  for (double& draw : draws)
    draw = last = link * last + static_cast<double>(random()) / std::minstd_rand::modulus - 0.5;
  return draws;
}

/// The expected values are those of ArviZ 1.3.
void expect_diagnosis(const std::vector<double>& draws, int chains, const ChainDiagnostics& expected) {
  const ChainDiagnostics found = diagnose(draws, chains);
  EXPECT_NEAR(found.r_hat, expected.r_hat, 1e-9);
  EXPECT_NEAR(found.ess_bulk, expected.ess_bulk, 1e-6);
  EXPECT_NEAR(found.ess_tail, expected.ess_tail, 1e-6);
}

TEST(Diagnostics, CorrelatedDrawsCountForLess) {
  expect_diagnosis(autoregression(2000, 0.7), 4, {1.007397464128, 365.660247389753, 764.183859363909});
}

TEST(Diagnostics, AlternatingDrawsCountForMore) {
  expect_diagnosis(autoregression(2000, -0.4), 4, {1.001776153666, 5405.800656491, 1928.710064954});
}

TEST(Diagnostics, ChainsMayHaveAnOddLength) {
  expect_diagnosis(autoregression(303, 0.3), 3, {1.002338647306, 183.024921110122, 232.359264073593});
}

TEST(Diagnostics, TiesShareARank) {
  std::vector<double> draws = autoregression(2000, 0.5);
  for (double& draw : draws) draw = std::floor(4 * draw);
  expect_diagnosis(draws, 4, {1.002111136670, 704.9171379228, 1018.470232710});
}

TEST(Diagnostics, SeesAChainThatIsShifted) {
  std::vector<double> draws = autoregression(2000, 0);
  for (double& draw : std::span(draws).first(500)) draw += 0.3;
  expect_diagnosis(draws, 4, {1.105661953058, 25.080488913308, 32.608544808382});
}

TEST(Diagnostics, SeesAChainThatIsWider) {
  std::vector<double> draws = autoregression(2000, 0);
  for (double& draw : std::span(draws).first(500)) draw *= 3;
  expect_diagnosis(draws, 4, {1.201388931190, 2067.341597996, 32.60854480838});
}

TEST(Diagnostics, SeesOneChainDrift) {
  std::vector<double> draws = autoregression(1000, 0);
  EXPECT_LT(diagnose(draws, 1).r_hat, 1.01);
  for (int i = 0; i < 1000; ++i) draws[i] += i / 1000.0;
  EXPECT_GT(diagnose(draws, 1).r_hat, 1.1);
}

TEST(Diagnostics, SaysNothingWhereThereIsNothingToSay) {
  std::vector<double> broken = autoregression(100, 0);
  broken[7] = NAN;
  for (const ChainDiagnostics& found : {diagnose(std::vector<double>(100, 3), 4), diagnose(autoregression(12, 0), 4),
                                        diagnose(broken, 4), diagnose(autoregression(100, 0), 0), diagnose({}, 4)}) {
    EXPECT_TRUE(std::isnan(found.r_hat) && std::isnan(found.ess_bulk) && std::isnan(found.ess_tail));
  }
}

}  // namespace
}  // namespace gdm::test
