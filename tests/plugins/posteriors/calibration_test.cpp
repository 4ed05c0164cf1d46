// Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman 2018). If parameters are drawn from
// their priors and rows from the model, each parameter's rank among its posterior's draws is uniform. So this tests the
// priors, their Jacobians and the sampler together.

#include <fmt/format.h>

#include <boost/math/distributions/chi_squared.hpp>

#include "api/draws_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

struct Simulation {
  std::string csv;
  std::map<std::string, double> truths;  // by the name of the draws' column
};

class Calibration : public Workspace {
 protected:
  static constexpr int fits = 300;
  static constexpr int ranks = 10;
  static constexpr int thinning = 10;

  void expect_uniform_ranks(const std::string& model, const std::function<Simulation(Random&)>& simulate) {
    const std::string text =
        fmt::format("{}\nfit nuts(chains = 1, warmup = 100, draws = {})\n", model, (ranks - 1) * thinning);
    std::map<std::string, std::array<int, ranks>> counts;
    for (int seed = 0; seed < fits; ++seed) {
      Random random(1, seed);
      const Simulation simulation = simulate(random);
      Dataset data = table(simulation.csv);
      const Table draws =
          draws_table(engine.fit(engine.parse({.name = "m.gdm", .text = text}), data, {.seed = random()}), 0);
      for (const auto& [name, truth] : simulation.truths) {
        const std::vector<double> all = numbers(draws, name);
        int rank = 0;
        for (std::size_t i = thinning - 1; i < all.size(); i += thinning) rank += all[i] < truth ? 1 : 0;
        ++counts[name].at(rank);
      }
    }
    const double expected = static_cast<double>(fits) / ranks;
    for (const auto& [name, histogram] : counts) {
      double statistic = 0;
      for (const int count : histogram) statistic += (count - expected) * (count - expected) / expected;
      EXPECT_LT(statistic, quantile(boost::math::chi_squared(ranks - 1), 0.999))
          << name << ": " << ::testing::PrintToString(histogram);
    }
  }
};

TEST_F(Calibration, OfASmallRegression) {
  const std::string model =
      "y ~ normal(mean = linear(x, weights ~ normal(0, 1), intercept ~ normal(1, 2)), sd ~ lognormal(0, 1))";
  expect_uniform_ranks(model, [](Random& random) {
    const double weight = standard_normal(random);
    const double intercept = 1 + 2 * standard_normal(random);
    const double sd = std::exp(standard_normal(random));
    std::string csv = "x,y\n";
    for (int x = 0; x < 5; ++x) csv += fmt::format("{},{}\n", x, intercept + weight * x + sd * standard_normal(random));
    return Simulation{csv, {{"y.mean[x]", weight}, {"y.mean[intercept]", intercept}, {"y.sd", sd}}};
  });
}

TEST_F(Calibration, OfASmallHierarchy) {
  const std::string model =
      "y ~ normal(mean = linear(group, weights ~ normal(0, sd ~ halfnormal(2)), intercept ~ normal(0, 2)), sd = 1)";
  expect_uniform_ranks(model, [](Random& random) {
    const double intercept = 2 * standard_normal(random);
    const double sd = 2 * std::abs(standard_normal(random));
    Simulation simulation{"group,y\n", {{"y.mean[intercept]", intercept}, {"y.mean.weights.sd", sd}}};
    for (const char group : {'a', 'b', 'c', 'd'}) {
      const double effect = sd * standard_normal(random);
      simulation.csv += fmt::format("{},{}\n", group, intercept + effect + standard_normal(random));
      simulation.truths[fmt::format("y.mean[group={}]", group)] = effect;
    }
    return simulation;
  });
}

}  // namespace
}  // namespace gdm::test
