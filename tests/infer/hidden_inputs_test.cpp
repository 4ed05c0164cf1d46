#include <numeric>

#include "support/random_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using HiddenInputs = Workspace;

double mean_of(const std::vector<double>& x) { return std::reduce(x.begin(), x.end()) / static_cast<double>(x.size()); }

/// x, y and z have the means 10, 21 and -11, and the covariances below.
const std::string chain = "x ~ normal(10, 2)\ny ~ normal(mean = 1 + 2 * x, sd = 3)\nz ~ normal(mean = x - y, sd = 1)\n";
const std::string joint = "x, y, z ~ mvnormal([10, 21, -11], [[4, 8, -4], [8, 25, -17], [-4, -17, 14]])\n";

TEST_F(HiddenInputs, OfALinearChainAreThoseOfItsJointNormal) {
  const std::string rows = "x,y,z\n9,20,-8\n,20,-8\n9,,-8\n,,-8\n,20,\n,,\n9,,\n";
  const Model one = fixed(chain);
  const Model other = fixed(joint);
  EXPECT_THAT(score(one, rows), near(score(other, rows), 1e-9));
  for (const std::string target : {"x", "y", "z"}) {
    Dataset data = table(rows);
    const Table own = engine.predict(one, data, {.target = target});
    const Table expected = engine.predict(other, data, {.target = target});
    for (const std::string& column : {target, {"sd"}, {"lower"}, {"upper"}})
      EXPECT_THAT(numbers(own, column), near(numbers(expected, column), 1e-6)) << target << ", " << column;
  }
  for (const char* query :
       {"P(z > -8)", "P(x > 11 | z = -15)", "P(y < 20 | x > 11)", "E(x | y > 25)", "E(z | 9 < x < 10)"})
    EXPECT_NEAR(ask(one, query), ask(other, query), 2e-6) << query;
}

TEST_F(HiddenInputs, AreDrawnBeforeWhatFollowsFromThem) {
  EXPECT_NEAR(mean_of(numbers(engine.sample(fixed(chain), {.rows = 20000}), "z")), -11, 0.1);
  EXPECT_NEAR(mean_of(numbers(engine.sample(fixed(chain), {.rows = 5000, .given = "z = -4"}), "x")), 10 - 4 / 14.0 * 7,
              0.1);
  EXPECT_NEAR(mean_of(numbers(
                  engine.sample(fixed("x ~ normal(0, 2)\ny ~ normal(mean = x ^ 2, sd = 1)"), {.rows = 20000}), "y")),
              4, 0.15);
}

TEST_F(HiddenInputs, NeedNotBeNormal) {
  // A gamma rate of a Poisson count: the count is negative binomial, and the rate given it is gamma(3 + k, 2 + 1).
  const Model rate = fixed("r ~ gamma(3, 2)\nk ~ poisson(rate = r)");
  EXPECT_NEAR(score(rate, "r,k\n,4\n")[0], std::log(15 * std::pow(2 / 3.0, 3) * std::pow(1 / 3.0, 4)), 1e-8);
  EXPECT_NEAR(predict(rate, "k\n4\n", "r")[0], 7 / 3.0, 1e-7);
  EXPECT_NEAR(predict(rate, "k\n4\n", "upper")[0], 26.118948045037357 / 6, 1e-5);  // a quantile of chi-square(14)
  // A thinned Poisson count is Poisson, and so is what was thinned out.
  const Model trials = fixed("n ~ poisson(4000)\nk ~ binomial(n = n, p = 0.25)");
  EXPECT_NEAR(score(trials, "n,k\n,990\n")[0], score(fixed("k ~ poisson(1000)"), "k\n990\n")[0], 1e-8);
  EXPECT_NEAR(predict(trials, "k\n990\n", "n")[0], 990 + 3000, 1e-6);
}

TEST_F(HiddenInputs, KeepTwoNarrowPeaks) {
  // y = x^2 puts x at -3 or 3, in the ratio of the prior's densities there, which is e^(6/4).
  const Model model = fixed("x ~ normal(1, 2)\ny ~ normal(mean = x ^ 2, sd = 0.001)");
  EXPECT_NEAR(ask(model, "P(x > 0 | y = 9)"), 1 / (1 + std::exp(-1.5)), 1e-5);
  EXPECT_NEAR(predict(model, "y\n9\n", "x")[0], 3 * std::tanh(0.75), 1e-5);
}

TEST_F(HiddenInputs, ThatAreCategoriesAreSummedOver) {
  const std::string rows = RandomTable(300, 0.3).csv();
  const Model input = fit("g ~ categorical()\nv ~ normal(mean = linear(g))", rows);
  const Model parent = fit("g ~ categorical()\nv | g ~ normal(shared sd)", rows);
  EXPECT_THAT(score(input, rows), near(score(parent, rows), 1e-5));
  EXPECT_THAT(predict(input, rows, "p_q"), near(predict(parent, rows, "p_q"), 1e-5));
}

TEST_F(HiddenInputs, AreIntegratedOutInTraining) {
  const std::string rows = RandomTable(300, 0.3).csv();
  EXPECT_THAT(score(fit("u ~ normal()\nv ~ normal(mean = linear(u))", rows), rows),
              near(score(fit("u, v ~ mvnormal()", rows), rows), 1e-5));
}

TEST_F(HiddenInputs, AreRefusedWhereTheyAreTooMany) {
  const Model model = fixed("a, b, c, d, e ~ lognormal(0, 1)\ny ~ normal(mean = a + b + c + d + e, sd = 1)");
  EXPECT_THAT(error_of([&] { score(model, "a,b,c,d,e,y\n1,1,1,1,1,5\n,,,,,5\n"); }), HasSubstr(":3: integrating over"));
}

}  // namespace
}  // namespace gdm::test
