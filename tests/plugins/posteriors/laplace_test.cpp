#include <random>

#include "plugins/posteriors/pareto.hpp"
#include "targets.hpp"

namespace gdm::test {
namespace {

TEST(LaplaceMethod, IsExactForAGaussian) {
  const Correlated gaussian = badly_scaled(20);
  for (const int draws : {4000, 41}) {
    Target target(gaussian, 1.5 * gaussian.sds);
    EXPECT_EQ(run("laplace", target, {{"draws", draws}}), Termination::converged);
    EXPECT_EQ(target.points().cols(), draws);
    EXPECT_EQ(target.draws.chains, 0);
    EXPECT_LT(gaussian.error_of(target), 1e-6);
    EXPECT_THAT(target.draws.warnings, IsEmpty());
  }
}

TEST(LaplaceMethod, FewDrawsStillMatchEachBlock) {
  const Correlated gaussian = {.sds = VectorXd::Ones(30), .run = 3};
  Target target(gaussian, gaussian.sds);
  target.block = 3;
  run("laplace", target, {{"draws", 10}});
  const MatrixXd expected{{1, 0.9, 0.81}, {0.9, 1, 0.9}, {0.81, 0.9, 1}};
  for (int at = 0; at < 30; at += 3) EXPECT_TRUE(target.covariance().block(at, at, 3, 3).isApprox(expected, 1e-9));
}

TEST(LaplaceMethod, TakesTheModeAndItsCurvature) {
  Target target(log_gamma(40), VectorXd::Constant(2, 3));
  run("laplace", target);
  EXPECT_NEAR(target.mean()[0], std::log(40), 1e-8);
  EXPECT_NEAR(target.covariance()(0, 0), 1.0 / 40, 1e-8);
  EXPECT_THAT(target.draws.warnings, IsEmpty());
}

TEST(LaplaceMethod, WarnsWhereAGaussianWillNotDo) {
  Target neck(funnel, VectorXd::Zero(4));
  run("laplace", neck);
  EXPECT_THAT(neck.draws.warnings, warns_of("Pareto k"));
  Target cut(cut_normal, VectorXd::Zero(1));
  run("laplace", cut);
  EXPECT_THAT(cut.draws.warnings, warns_of("density is zero"));
}

TEST(LaplaceMethod, RefusesAFlatDirection) {
  const auto ridge = [](const VectorXd& theta, VectorXd& gradient) {
    gradient.setConstant(theta.sum());
    return theta.sum() * theta.sum() / 2;
  };
  Target target(ridge, VectorXd::Ones(2));
  EXPECT_THAT(error_of([&] { run("laplace", target); }),
              ::testing::AllOf(HasSubstr("not positive definite"), HasSubstr("prior"), HasSubstr("nuts")));
}

TEST(LaplaceMethod, DeclinesAHessianThatWouldNotFitInMemory) {
  const Registry registry;
  const Named<Optimiser> laplace(*registry.find(PluginKind::method, "laplace"));
  EXPECT_GT(laplace->suitability({.parameters = 100'000, .largest_block = 10}), 0);
  EXPECT_EQ(laplace->suitability({.parameters = 100'000, .largest_block = 100'000}), 0);
}

TEST(ParetoK, AgreesWithArviz) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  Eigen::ArrayXd uniforms(2000);
  for (double& uniform : uniforms) uniform = static_cast<double>(random()) / std::minstd_rand::modulus;
  EXPECT_NEAR(plugins::pareto_k(-0.4 * uniforms.log()), 0.5035256908796581, 1e-9);
  EXPECT_NEAR(plugins::pareto_k(-0.9 * uniforms.log()), 0.9961666223649414, 1e-9);
}

TEST(ParetoK, CopesWithEqualRatiosAndWithOneThatDwarfsTheRest) {
  EXPECT_EQ(plugins::pareto_k(Eigen::ArrayXd::Zero(200)), 0);
  EXPECT_GT(plugins::pareto_k(Eigen::ArrayXd::LinSpaced(200, 0, 1e6)), 0.7);
}

}  // namespace
}  // namespace gdm::test
