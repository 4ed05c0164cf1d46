// Options, and hooks that change them or theta during a fit.

#include <gmock/gmock.h>

#include "mock_regression.hpp"

namespace gdm::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

std::vector<double> theta_of(Smooth& objective) { return {objective.theta().begin(), objective.theta().end()}; }

/// Where a plain step on the mean loss goes.
std::vector<double> plain_step(MockRegression& objective, std::vector<double> theta, double rate) {
  Evaluation at;
  objective.evaluate(theta, Order::gradient, 1, at);
  const double weight = objective.row_weight() * static_cast<double>(objective.job().rows);
  for (std::size_t i = 0; i < theta.size(); ++i) theta[i] -= rate * at.gradient[i] / weight;
  return theta;
}

class Steered : public testing::TestWithParam<std::string> {
 protected:
  Termination run() { return method(GetParam()).minimise(objective, written, hooks); }

  MockRegression objective{{}};
  Options written;
  Hooked hooks;
};

TEST_P(Steered, RunsEveryIterationWithoutATolerance) {
  written = options({{"iterations", 150}, {"tolerance", 0}});
  EXPECT_EQ(run(), Termination::converged);
  EXPECT_EQ(hooks.iterations, 150);
}

TEST_P(Steered, StopsWhenAsked) {
  hooks.on_iteration = [](int iteration) { return iteration < 2; };
  EXPECT_EQ(run(), Termination::stopped);
  EXPECT_EQ(hooks.iterations, 2);
}

TEST_P(Steered, ReadsItsLimitsAgain) {
  written = options({{"iterations", 1}});
  hooks.on_iteration = [&](int) {
    written = options({{"iterations", 90}, {"tolerance", 0}});
    return true;
  };
  run();
  EXPECT_EQ(hooks.iterations, 90);
}

TEST_P(Steered, GoesOnFromAHooksTheta) {
  written = options({{"iterations", 1000}});
  std::vector<double> values;
  hooks.on_iteration = [&](int iteration) {
    values.push_back(objective.value());
    if (iteration == 3) std::ranges::fill(objective.theta(), 30);
    return true;
  };
  EXPECT_EQ(run(), Termination::converged);
  EXPECT_GT(values.at(3), values.at(2) + 1);
  EXPECT_LT(objective.violation(), 1e-3);
}

TEST_P(Steered, KeepsTheThetaOfAHookThatStops) {
  hooks.on_iteration = [&](int) {
    std::ranges::fill(objective.theta(), 0.5);
    return false;
  };
  EXPECT_EQ(run(), Termination::stopped);
  EXPECT_THAT(theta_of(objective), testing::Each(0.5));
}

INSTANTIATE_TEST_SUITE_P(Methods, Steered, testing::Values("newton", "lbfgs", "coordinate", "gd", "sgd", "adam"),
                         [](const auto& test) { return test.param; });

TEST(Rate, FixesThePlainStepAndIsReadAgain) {
  for (const std::string name : {"gd", "sgd"}) {
    MockRegression objective({.row_weight = 7});
    const std::vector<double> expected = plain_step(objective, plain_step(objective, theta_of(objective), 0.5), 0.2);
    Options written = options({{"iterations", 2}, {"rate", 0.5}, {"momentum", 0}, {"batch", 300}});
    Hooked hooks;
    hooks.on_iteration = [&](int) {
      written.written["rate"].number = 0.2;
      return true;
    };
    method(name).minimise(objective, written, hooks);
    EXPECT_THAT(theta_of(objective), Pointwise(DoubleNear(1e-14), expected)) << name;
  }
}

TEST(Rate, IsTheLengthOfAdamsFirstStep) {
  MockRegression objective({});
  Hooked hooks;
  hooks.on_batch = [](int) { return false; };
  EXPECT_EQ(method("adam").minimise(objective, options({{"rate", 0.25}}), hooks), Termination::stopped);
  for (const double element : objective.theta()) EXPECT_NEAR(std::abs(element), 0.25, 1e-5);
}

TEST(Rate, IsBlamedForADivergence) {
  for (const std::string name : {"gd", "sgd", "adam"}) {
    MockRegression objective({.family = Family::poisson});
    Hooked hooks;
    EXPECT_THAT([&] { method(name).minimise(objective, options({{"rate", 1e4}}), hooks); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("lower 'rate'")));
  }
}

TEST(Batches, CoverTheRowsInAFreshOrderThatTheSeedFixes) {
  const auto epochs = [](std::uint64_t seed) {
    MockRegression objective({.seed = seed});
    Hooked hooks;
    std::vector<std::vector<std::int64_t>> orders(2);
    hooks.on_batch = [&](int) {
      orders[hooks.iterations].push_back(objective.batches.back());
      return true;
    };
    method("sgd").minimise(objective, options({{"iterations", 2}, {"batch", 40}}), hooks);
    return orders;
  };
  const auto orders = epochs(1);
  EXPECT_THAT(orders, testing::Each(testing::UnorderedElementsAre(0, 40, 80, 120, 160, 200, 240, 280)));
  EXPECT_NE(orders[0], orders[1]);
  EXPECT_EQ(orders, epochs(1));
  EXPECT_NE(orders, epochs(2));
}

TEST(Batches, GoOnFromAHooksTheta) {
  MockRegression objective({});
  Hooked hooks;
  hooks.on_batch = [&](int batch) {
    if (batch == 2) objective.theta()[1] = 50;
    return true;
  };
  method("adam").minimise(objective, options({{"iterations", 1}}), hooks);
  EXPECT_NEAR(objective.theta()[1], 50, 2);
}

/// Each turn halves the distance to a minimum of 1.
struct Halving final : Alternating {
  [[nodiscard]] Job job() const override { return {.rows = 1, .hidden = true}; }
  double expect(int /*every*/) override { return 1 + distance; }
  void maximize() override { distance /= 2; }
  [[nodiscard]] double weight() const override { return 1; }
  void weigh_unlabelled(double /*factor*/) override {}
  [[nodiscard]] bool has_random_start() const override { return false; }
  void restart(int /*attempt*/) override { distance = 1; }

  double distance = 1;
};

TEST(Em, ReadsItsLimitsAgain) {
  for (const auto& [option, value, end] : {std::tuple("iterations", 5.0, Termination::iteration_limit),
                                           std::tuple("tolerance", 0.1, Termination::converged)}) {
    Halving objective;
    Options written;
    Hooked hooks;
    hooks.on_iteration = [&, changed = options({{option, value}})](int) {
      written = changed;
      return true;
    };
    EXPECT_EQ(method("em").minimise(objective, written, hooks), end);
    EXPECT_EQ(hooks.iterations, 5);  // a gain of 1/32 with as much to come is the first below 0.1
  }
}

}  // namespace
}  // namespace gdm::test
