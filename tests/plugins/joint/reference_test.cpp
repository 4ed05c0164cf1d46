// Values from SciPy and scikit-learn, or worked from the formulas.

#include <fmt/format.h>

#include <numbers>

#include "rows.hpp"

namespace gdm::test {
namespace {

using JointReference = Workspace;
constexpr double gap = missing_number;
const std::string shares = "a,b,c\n.2,.3,.5\n.1,.6,.3\n.3,.3,.4\n.25,.15,.6\n.05,.5,.45\n";

TEST_F(JointReference, ScoresMatchScipy) {
  EXPECT_THAT(score(fixed("a, b, c ~ multinomial(p = [0.2, 0.3, 0.5])"), "a,b,c\n3,0,2\n0,0,0\n1,1,\n"),
              near({-3.9120230054281455, 0, std::log(2 * 0.4 * 0.6)}, 1e-12));
  EXPECT_THAT(score(fixed("a, b, c ~ dirichlet(alpha = [2, 3, 0.5])"), "a,b,c\n.2,.3,.5\n.2,,.5\n.2,,\n"),
              near({-0.9785080866719285, -0.9785080866719285, std::log(3.5 * 4.5 * 0.2 * std::pow(0.8, 2.5))}, 1e-12));
  EXPECT_THAT(score(fixed("a, b ~ mvstudent([1, 2], [[2, 0.6], [0.6, 1]], 3.5)"), "a,b\n4,-1\n"),
              near({-7.657332512383448}, 1e-12));
}

TEST_F(JointReference, NaiveBayesMatchesScikitLearn) {
  const std::string train = "y,text\na,ant ant bee\na,bee\nb,bee cat cat cat\nb,ant cat\nb,cat\n";
  const std::string test = "text\nant ant cat\nbee\n";
  EXPECT_THAT(predict(fit("y ~ categorical()\nwords(text) | y ~ multinomial()", train), test, "p_a"),
              near({0.4215851602023609, 0.5882352941176472}, 1e-12));
  EXPECT_THAT(predict(fit("y ~ categorical()\nwords(text) | y ~ bernoulli()", train), test, "p_a"),
              near({0.09788566953797963, 0.7961783439490446}, 1e-12));
}

TEST_F(JointReference, AWordMayBeCertainOrImpossible) {
  const Model model =
      fit("y ~ categorical()\nwords(text) | y ~ bernoulli(smoothing = 0)", "y,text\na,ant bee\na,ant\nb,cat\n");
  EXPECT_THAT(score(model, "y,text\na,ant\na,bee\na,ant cat\n"),
              ::testing::ElementsAre(::testing::DoubleNear(-std::log(3), 1e-12), -infinity, -infinity));
  for (const Row& draw : draws_of(model.factors[1], Row(3, gap), 1)) ASSERT_EQ(draw[0] + draw[1] + draw[2], 1);
}

// a : b is 6 : 6 over both rows, and c takes 4 of the 8 in the row that shows it.
TEST_F(JointReference, MultinomialConditionsOnThePresentCells) {
  EXPECT_NEAR(estimate(fit("a, b, c ~ multinomial()", "a,b,c\n1,3,4\n5,3,\n"), "p", "a"), 0.25, 1e-5);
  const Model model = fit("a, b ~ multinomial()", "a,b\n1,3\n5,3\n");
  const Answers answers(model.factors[0], {gap, gap}, 0, -1, 1);
  EXPECT_NEAR(answers.mean, 3, 1e-12);
  EXPECT_NEAR(answers.probability, 4 * std::exp(-3), 1e-12);
}

TEST_F(JointReference, DirichletMatchesScipysOptimum) {
  EXPECT_THAT(fit("a, b, c ~ dirichlet()", shares).factors[0].values[0].numbers,
              near({2.28618661, 4.50580889, 5.79146229}, 1e-6));
  EXPECT_THAT(fit("a, b, c ~ dirichlet()", shares + ".4,,\n").factors[0].values[0].numbers,
              near({2.31624469, 3.77706351, 4.83111534}, 1e-4));
  EXPECT_THAT(error_of([&] { fit("a, b, c ~ dirichlet()", shares + ".4,.4,.4\n"); }), HasSubstr("sums to 1.2"));
}

TEST_F(JointReference, AMissingShareIsAScaledBeta) {
  const Model model = fixed("a, b, c ~ dirichlet(alpha = [2, 1, 5])");
  const Answers answers(model.factors[0], {gap, gap, 0.4}, 0, 0, 0.3);
  EXPECT_NEAR(answers.mean, 0.6 * 2 / 3, 1e-12);
  EXPECT_NEAR(answers.variance, 0.36 / 18, 1e-12);
  EXPECT_NEAR(answers.probability, 0.25, 1e-12);
}

TEST_F(JointReference, StudentWithGapsMatchesScipysOptimum) {
  const Model model =
      fit("a, b ~ mvstudent()", "a,b\n0,0\n1,2\n2,1\n-1,-1\n1,0\n0,1\n9,-4\n-1,1\n2,3\n-6,-7\n3,\n,-2\n");
  const Values& values = model.factors[0].values;
  EXPECT_THAT(values[0].numbers, near({0.43824106, 0.58645852}, 1e-4));
  EXPECT_THAT(values[1].numbers, near({2.05187747, 1.41806617, 1.41806617, 2.30435657}, 1e-4));
  EXPECT_THAT(values[2].numbers, near({1.67056796}, 1e-4));
}

TEST_F(JointReference, StudentDoesNotCollapseOntoTies) {
  std::string csv = "a,b\n";
  Random random(3, 0);
  for (int i = 0; i < 200; ++i)
    csv += fmt::format("{},{}\n", standard_normal(random), i % 10 == 0 ? standard_normal(random) : 0);
  const Model model = fit("a, b ~ mvstudent()", csv);
  EXPECT_EQ(model.record.termination, Termination::converged);
  EXPECT_THAT(notes.text, HasSubstr("extra row"));
  EXPECT_GT(model.factors[0].values[1].numbers[3], 1e-6);
}

TEST_F(JointReference, AConstantColumnIsDrawnAsItself) {
  const Model model = fit("a, b ~ mvnormal()", "a,b\n7,1\n7,2\n7,6\n");
  EXPECT_EQ(draws_of(model.factors[0], {gap, gap})[0][0], 7);
  const Answers answers(model.factors[0], {gap, 1}, 0, 6, 7);
  EXPECT_EQ(answers.variance, 0);
  EXPECT_EQ(answers.probability, 1);
}

TEST_F(JointReference, KernelsMatchTheirPlainSumInEveryTail) {
  std::string csv = "x\n";
  std::vector<double> points;
  Random random(4, 0);
  for (int i = 0; i < 5000; ++i)
    csv += fmt::format("{}\n", points.emplace_back(i % 3 == 0 ? 9 + random.uniform() : standard_normal(random)));
  const Model model = fit("x ~ kde(bandwidth = 0.25)", csv);
  for (int step = 0; step < 134; ++step) {
    const double x = -20 + 0.375 * step;
    long double density = 0;
    double above = 0;
    for (const double point : points) {
      density += std::exp(-8.0L * (x - point) * (x - point)) / (5000 * 0.25 * std::sqrt(2 * std::numbers::pi));
      above += std::erfc((x - point) / 0.25 / std::numbers::sqrt2) / 2 / 5000;
    }
    EXPECT_NEAR(scores_of(model.factors[0], {{x}})[0], static_cast<double>(std::log(density)), 1e-7) << x;
    EXPECT_NEAR(Answers(model.factors[0], {gap}, 0, x, infinity).probability, above, 1e-7 * above + 1e-290) << x;
  }
}

TEST_F(JointReference, BandwidthFollowsSilverman) {
  EXPECT_NEAR(estimate(fit("x ~ kde()", "x\n1\n2\n3\n4\n50\n"), "bandwidth"), 0.9 * 2 / 1.34 * std::pow(5, -0.2),
              1e-12);
}

TEST_F(JointReference, DamagedOpaqueParametersAreRefused) {
  for (const char* source : {"a ~ kde()", "a, b ~ aode()"}) {
    const Model model = fit(source, "a,b\n1,1\n2,0\n3,1\n");
    const Factor& factor = model.factors[0];
    Values shorter = factor.values;
    shorter.back().numbers.pop_back();
    EXPECT_THROW((void)factor.density()->bind(factor.layout, shorter), ArgumentError);
    Values negative = factor.values;
    negative.back().numbers.back() = -1;
    EXPECT_THROW((void)factor.density()->bind(factor.layout, negative), ArgumentError);
  }
}

TEST_F(JointReference, AodeRefusesATableThatIsTooLarge) {
  std::string csv = "a,b\n";
  for (int i = 0; i < 3000; ++i) csv += fmt::format("u{0},v{0}\n", i);
  EXPECT_THAT(error_of([&] { fit("a, b ~ aode()", csv); }), HasSubstr("the limit is 20000000"));
}

}  // namespace
}  // namespace gdm::test
