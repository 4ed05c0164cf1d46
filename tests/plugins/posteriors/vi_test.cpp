#include <numbers>

#include "targets.hpp"

namespace gdm::test {
namespace {

Options covariance(const char* word) {
  return {.written = {{"covariance", {.type = Constant::Type::text, .text = word}}}};
}

TEST(Vi, IsExactForAGaussian) {
  const Correlated gaussian = badly_scaled(20);
  Target target(gaussian, 1.5 * gaussian.sds);
  EXPECT_EQ(run("vi", target), Termination::converged);
  EXPECT_EQ(target.points().cols(), 4000);
  EXPECT_LT(gaussian.error_of(target), 1e-6);
  EXPECT_THAT(target.draws.warnings, IsEmpty());
}

TEST(Vi, FindsCorrelationsThatTheHessianMisses) {
  const Correlated gaussian = {.sds = VectorXd::Ones(6), .run = 3};
  const auto dimpled = [&](const VectorXd& theta, VectorXd& gradient) {  // stiff only where it has no mass
    const double value = gaussian(theta, gradient);
    if ((theta - gaussian.sds).norm() < 1e-3) gradient = 100 * (theta - gaussian.sds);
    return value;
  };
  Target target(dimpled, gaussian.sds);
  target.block = 3;
  EXPECT_EQ(run("vi", target, {{"tolerance", 1e-12}}), Termination::converged);
  EXPECT_LT(gaussian.error_of(target), 1e-4);
}

TEST(Vi, MeanFieldHasTheConditionalVariances) {
  const Correlated gaussian = {.sds = VectorXd::Ones(10), .rho = 0.99};
  Target target(gaussian, VectorXd::Zero(10));
  EXPECT_EQ(run("vi", target, {}, covariance("diagonal")), Termination::converged);
  EXPECT_TRUE(target.mean().isOnes(1e-6));
  EXPECT_NEAR(target.covariance()(0, 0), 1 - 0.99 * 0.99, 1e-6);
  EXPECT_NEAR(target.covariance()(0, 1), 0, 1e-9);
  EXPECT_THAT(target.draws.warnings, warns_of("Pareto k"));
}

TEST(Vi, ManyParametersAreMeanFieldUnlessAsked) {
  const Correlated gaussian = {.sds = VectorXd::Ones(201), .rho = 0.5};
  Target target(gaussian, gaussian.sds);
  EXPECT_EQ(run("vi", target, {{"draws", 402}}), Termination::converged);
  EXPECT_NEAR(target.covariance()(0, 0), 0.75, 1e-3);
  run("vi", target, {{"draws", 402}}, covariance("full"));
  EXPECT_LT(gaussian.error_of(target), 1e-6);

  Target huge(student(8), VectorXd::Zero(1001));
  EXPECT_THAT(error_of([&] { run("vi", huge, {}, covariance("full")); }), HasSubstr("covariance = \"diagonal\""));
}

/// The bound is exp(m + v / 2) - shape * m - log(v) / 2, least at v = 1 / shape and m = log(shape) - v / 2.
TEST(Vi, MovesFromTheModeOfASkewedPosterior) {
  Target target(log_gamma(10), VectorXd::Constant(2, std::log(10)));
  EXPECT_EQ(run("vi", target), Termination::converged);
  EXPECT_NEAR(target.mean()[0], std::log(10) - 0.05, 0.002);
  EXPECT_NEAR(target.covariance()(0, 0), 0.1, 0.002);
  EXPECT_THAT(target.draws.warnings, IsEmpty());
}

/// The bound is sd * sqrt(2 / pi) - log(sd).
TEST(Vi, StartsFromASingularHessian) {
  Target target(double_exponential, VectorXd::Constant(5, 0.01));
  EXPECT_EQ(run("vi", target), Termination::converged);
  EXPECT_NEAR(target.covariance().diagonal().mean(), std::numbers::pi / 2, 0.06);
}

TEST(Vi, SaysWhyItEnded) {
  Target brief(log_gamma(1), VectorXd::Zero(2));
  EXPECT_EQ(run("vi", brief, {{"iterations", 1}}), Termination::iteration_limit);
  Target halted(log_gamma(1), VectorXd::Zero(2));
  halted.last_round = 1;
  EXPECT_EQ(run("vi", halted), Termination::stopped);
  EXPECT_EQ(halted.points().cols(), 4000);
  Target cut(cut_normal, VectorXd::Zero(1));
  EXPECT_NE(run("vi", cut, {{"iterations", 20}}), Termination::converged);
}

TEST(Vi, TheSeedAloneDecidesTheDraws) {
  const auto draws = [](int seed, int threads) {
    Target target(log_gamma(1), VectorXd::Zero(3));
    target.seed = seed;
    target.threads = threads;
    run("vi", target, {{"draws", 50}});
    return target.draws.theta;
  };
  EXPECT_EQ(draws(1, 1), draws(1, 3));
  EXPECT_NE(draws(1, 1), draws(2, 1));
}

}  // namespace
}  // namespace gdm::test
