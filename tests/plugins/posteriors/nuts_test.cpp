#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include "targets.hpp"
#include "train/diagnostics.hpp"

namespace gdm::test {
namespace {

// Tolerances are about four standard errors of the draws' moments.

ChainDiagnostics worst_diagnosis(const Target& target) {
  ChainDiagnostics worst = {.r_hat = 0, .ess_bulk = infinity, .ess_tail = infinity};
  for (Eigen::Index i = 0; i < target.points().rows(); ++i) {
    const VectorXd row = target.points().row(i);
    const ChainDiagnostics found = diagnose({row.data(), row.data() + row.size()}, target.draws.chains);
    worst = {std::max(worst.r_hat, found.r_hat), std::min(worst.ess_bulk, found.ess_bulk),
             std::min(worst.ess_tail, found.ess_tail)};
  }
  return worst;
}

/// Rubin's data, not centred: the logarithm of the schools' sd, their mean, and their standardised effects.
double eight_schools(const VectorXd& theta, VectorXd& gradient) {
  const Eigen::Array<double, 8, 1> effects = {28, 8, -3, 7, -1, 1, 18, 12};
  const Eigen::Array<double, 8, 1> errors = {15, 10, 16, 11, 9, 11, 10, 18};
  const double sd = std::exp(theta[0]);
  const Eigen::Array<double, 8, 1> own = theta.tail(8);
  const Eigen::Array<double, 8, 1> residuals = (theta[1] + sd * own - effects) / errors;
  gradient << 2 * sd * sd / (25 + sd * sd) - 1 + (residuals / errors * sd * own).sum(),
      theta[1] / 25 + (residuals / errors).sum(), own + residuals / errors * sd;
  return std::log1p(sd * sd / 25) - theta[0] + theta[1] * theta[1] / 50 + (residuals.square() + own.square()).sum() / 2;
}

TEST(Nuts, FindsTheMomentsOfABadlyScaledGaussian) {
  const Correlated gaussian = badly_scaled(20);
  Target target(gaussian, gaussian.sds);
  EXPECT_EQ(run("nuts", target), Termination::converged);
  EXPECT_EQ(target.draws.chains, 4);
  EXPECT_EQ(target.points().cols(), 4000);
  EXPECT_LT(gaussian.error_of(target), 0.15);
  EXPECT_LT(worst_diagnosis(target).r_hat, 1.01);
  EXPECT_EQ(target.draws.divergences, 0);
  EXPECT_THAT(target.draws.warnings, IsEmpty());
}

TEST(Nuts, SpendsUnderTwoGradientsOnAnEffectiveDrawOfAGaussian) {
  const Correlated gaussian = badly_scaled(50);
  Target target(gaussian, gaussian.sds);
  run("nuts", target);
  EXPECT_LT(target.evaluations, 2 * worst_diagnosis(target).ess_bulk);
}

TEST(Nuts, UsesEachBlockOfTheHessian) {
  Correlated gaussian = badly_scaled(12);
  gaussian.run = 4;
  Target target(gaussian, gaussian.sds);
  target.block = 4;
  run("nuts", target);
  EXPECT_LT(gaussian.error_of(target), 0.15);
  EXPECT_LT(target.evaluations, 15000);
}

TEST(Nuts, ManyParametersTakeADiagonalMetric) {
  Correlated gaussian = badly_scaled(300);
  gaussian.rho = 0.2;
  Target target(gaussian, gaussian.sds);
  run("nuts", target, {{"chains", 2}, {"draws", 500}, {"warmup", 100}});
  const Eigen::ArrayXXd standard = (target.points().array().colwise() / gaussian.sds.array()) - 1;
  EXPECT_LT(standard.rowwise().mean().abs().maxCoeff(), 0.2);
  EXPECT_NEAR(standard.square().mean(), 1, 0.02);
  EXPECT_NEAR((standard.topRows(299) * standard.bottomRows(299)).mean(), 0.2, 0.01);
}

TEST(Nuts, LearnsAMetricThatTheHessianMisses) {
  const Correlated gaussian = {.sds = VectorXd::Ones(6), .rho = 0.99};
  const auto dimpled = [&](const VectorXd& theta, VectorXd& gradient) {  // stiff only where it has no mass
    const double value = gaussian(theta, gradient);
    if ((theta - gaussian.sds).norm() < 1e-3) gradient = 1e4 * (theta - gaussian.sds);
    return value;
  };
  Target target(dimpled, gaussian.sds);
  run("nuts", target);
  EXPECT_LT(gaussian.error_of(target), 0.15);
  EXPECT_GT(worst_diagnosis(target).ess_bulk, 4000);
}

TEST(Nuts, FindsHeavyTails) {
  Target target(student(8), VectorXd::Zero(3));
  run("nuts", target, {{"draws", 10000}});
  EXPECT_LT(target.mean().norm(), 0.05);
  EXPECT_NEAR(target.covariance().diagonal().mean(), 8.0 / 6, 0.08);
}

TEST(Nuts, FindsSkewedMoments) {
  for (const double shape : {1.0, 10.0}) {  // the second is near enough to a Gaussian for the longest step
    Target target(log_gamma(shape), VectorXd::Constant(2, std::log(shape)));
    run("nuts", target, {{"draws", 10000}});
    const double variance = boost::math::trigamma(shape);
    EXPECT_NEAR(target.mean().mean(), boost::math::digamma(shape), 0.025 * std::sqrt(variance));
    EXPECT_NEAR(target.covariance().diagonal().mean(), variance, 0.05 * variance);
    EXPECT_EQ(target.draws.divergences, 0);
  }
}

TEST(Nuts, StartsFromASingularHessian) {
  Target target(double_exponential, VectorXd::Constant(3, 0.01));
  run("nuts", target, {{"draws", 2500}});
  EXPECT_LT(target.mean().norm(), 0.15);
  EXPECT_NEAR(target.covariance().diagonal().mean(), 2, 0.2);
}

TEST(Nuts, StaysWhereTheDensityIsPositive) {
  Target target(cut_normal, VectorXd::Zero(1));
  run("nuts", target, {{"draws", 5000}});
  EXPECT_GE(target.points().minCoeff(), -1);
  EXPECT_NEAR(target.mean()[0], 0.2876, 0.055);  // phi(1) / Phi(1)
}

TEST(Nuts, EightSchoolsDoNotDiverge) {
  for (int seed = 0; seed < 5; ++seed) {
    Target target(eight_schools, 3 * VectorXd::Unit(10, 0));
    target.seed = seed;
    run("nuts", target);
    EXPECT_EQ(target.draws.divergences, 0);
    const auto points = target.points().array();
    EXPECT_NEAR((points.row(1) + points.row(0).exp() * points.row(2)).mean(), 6.2119, 0.4);  // by quadrature
  }
}

TEST(Nuts, AFunnelDivergesAndMixesItsEnergyBadly) {
  Target target(funnel, VectorXd::Zero(10));
  run("nuts", target, {{"target", 0.7}});
  EXPECT_GT(target.draws.divergences, 0);
  EXPECT_THAT(target.draws.warnings, warns_of("E-BFMI"));
}

TEST(Nuts, WarnsOfTreesThatAreCutShort) {
  Target target(student(8), VectorXd::Zero(10));
  run("nuts", target, {{"depth", 1}});
  EXPECT_THAT(target.draws.warnings, warns_of("raise `depth`"));
}

TEST(Nuts, ChainsStartFartherOutThanTheDrawsGo) {
  double farthest = 0;
  const auto watched = [&](const VectorXd& theta, VectorXd& gradient) {
    farthest = std::max(farthest, theta.norm());
    gradient = theta;
    return theta.squaredNorm() / 2;
  };
  Target target(watched, VectorXd::Zero(100));  // its draws lie near a radius of 10
  run("nuts", target, {{"draws", 100}});
  EXPECT_GT(farthest, 18);
  EXPECT_LT(target.points().colwise().norm().maxCoeff(), 13);
}

TEST(Nuts, TheSeedAloneDecidesTheDraws) {
  const auto draws = [](int seed, int threads) {
    Target target(log_gamma(1), VectorXd::Zero(3));
    target.seed = seed;
    target.threads = threads;
    run("nuts", target, {{"draws", 50}});
    return target.draws.theta;
  };
  EXPECT_EQ(draws(1, 1), draws(1, 3));
  EXPECT_NE(draws(1, 1), draws(2, 1));
}

TEST(Nuts, AStoppedRunKeepsWhatItDrew) {
  Target whole(student(8), VectorXd::Zero(2));
  run("nuts", whole, {{"draws", 200}});
  Target part(student(8), VectorXd::Zero(2));
  part.last_round = whole.rounds - 2;
  EXPECT_EQ(run("nuts", part, {{"draws", 200}}), Termination::stopped);
  const Eigen::Index length = part.points().cols() / 4;
  ASSERT_TRUE(length > 0 && length < 200);
  for (int chain = 0; chain < 4; ++chain) {
    EXPECT_EQ(part.points().middleCols(chain * length, length), whole.points().middleCols(chain * 200, length));
  }
}

TEST(Nuts, ARunStoppedInWarmUpKeepsNothing) {
  Target target(student(8), VectorXd::Zero(2));
  target.last_round = 1;
  EXPECT_EQ(run("nuts", target), Termination::stopped);
  EXPECT_THAT(target.draws.theta, IsEmpty());
  EXPECT_EQ(target.rounds, 1);
}

TEST(Nuts, WarmsUpForAsLongAsIsWritten) {
  for (const int warmup : {20, 21, 49, 100, 250, 1000}) {
    const auto evaluations = [](int length, int draws) {  // at depth 1 a transition is one gradient
      Target target(student(8), VectorXd::Zero(2));
      run("nuts", target, {{"chains", 1}, {"depth", 1}, {"warmup", length}, {"draws", draws}});
      return target.evaluations.load();
    };
    const int new_metrics = evaluations(warmup, 1) - evaluations(20, warmup - 19);  // each costs one more
    EXPECT_TRUE(new_metrics >= 0 && new_metrics <= 5) << warmup;
  }
}

TEST(Nuts, RefusesWhatItCannotDo) {
  Target outside(cut_normal, VectorXd::Constant(1, -2));
  EXPECT_THAT(error_of([&] { run("nuts", outside); }), HasSubstr("density is zero"));
  Target wide(student(8), VectorXd::Zero(1000));
  EXPECT_THAT(error_of([&] { run("nuts", wide, {{"draws", 1e6}}); }), HasSubstr("lower `draws`"));
}

}  // namespace
}  // namespace gdm::test
