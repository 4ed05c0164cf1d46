#include <boost/multiprecision/cpp_int.hpp>

#include "plugins/features/feature_workspace.hpp"

namespace gdm::test {
namespace {

using ::testing::Key;
using ::testing::Pair;
using Poly = FeatureWorkspace;

TEST_F(Poly, GivesEachMonomialByDegree) {
  const auto is = [](const char* name, double value) { return Pair(name, ElementsAre(value)); };
  EXPECT_THAT(all_values(fixed("poly(a, b, degree = 3) ~ normal(0, 1)"), "a,b\n2,-3\n"),
              ElementsAre(is("a", 2), is("b", -3), is("a^2", 4), is("a*b", -6), is("b^2", 9), is("a^3", 8),
                          is("a^2*b", -12), is("a*b^2", 18), is("b^3", -27)));
}

TEST_F(Poly, AGapSpoilsOnlyItsOwnMonomials) {
  const auto all = all_values(fixed("poly(a, b) ~ normal(0, 1)"), "a,b\nNA,3\n");
  EXPECT_THAT(all[3], Pair("a*b", ElementsAre(IsNan())));
  EXPECT_THAT(all[4], Pair("b^2", ElementsAre(9)));
}

TEST_F(Poly, BracketsAFormula) {
  EXPECT_THAT(all_values(fixed("poly(a - 1) ~ normal(0, 1)"), "a\n2\n"), ElementsAre(Key("a - 1"), Key("(a - 1)^2")));
  EXPECT_THAT(all_values(fixed("poly(log(a + 1)) ~ normal(0, 1)"), "a\n2\n")[1], Key("log(a + 1)^2"));
}

TEST_F(Poly, HighPowersAreCorrectlyRounded) {
  const auto all = all_values(fixed("poly(x, degree = 25) ~ normal(0, 1)"), "x\n123456789\n");
  for (unsigned power = 1; power <= 25; ++power) {
    const boost::multiprecision::cpp_int exact = pow(boost::multiprecision::cpp_int(123456789), power);
    EXPECT_EQ(all[power - 1].second[0], std::stod(exact.str())) << power;
  }
}

TEST_F(Poly, OfDegreeOneIsTheColumnItself) {
  EXPECT_NEAR(estimate(fit("poly(x, degree = 1) ~ normal()", "x\n1\n3\n"), "mean", "", "", "x"), 2, 1e-12);
}

TEST_F(Poly, RefusesTooManyMonomialsAndOverflows) {
  EXPECT_THAT(error_of([&] { fixed("poly(a, b, c, d, e, f, degree = 100) ~ normal(0, 1)"); }),
              HasSubstr("more than 10000 monomials"));
  EXPECT_THAT(error_of([&] { fit("poly(x, degree = 4) ~ normal()", "x\n1\n1e120\n"); }),
              ::testing::AllOf(HasSubstr("t.csv:3"), HasSubstr("'x^3'")));
}

}  // namespace
}  // namespace gdm::test
