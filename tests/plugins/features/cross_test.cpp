#include <fmt/format.h>

#include "plugins/features/feature_workspace.hpp"

namespace gdm::test {
namespace {

using Cross = FeatureWorkspace;

TEST_F(Cross, OfCategoriesHasTheCombinationsSeen) {
  const Model model =
      reloaded(fit("cross(a, b) ~ categorical()\nweight w", "a,b,w\nq,u,1\np,v,1\np,u,2\nq,v,0\n,v,1\n"));
  EXPECT_THAT(levels(model), ElementsAre("p:u", "p:v", "q:u"));
  EXPECT_THAT(values(model, "a,b\nq,u\nq,v\nz,u\n,u\n"), ElementsAre(2, unseen_code, unseen_code, empty_code));
}

TEST_F(Cross, KeepsApartNamesThatWouldBeEqual) {
  EXPECT_THAT(levels(fit("cross(a, b) ~ categorical()", "a,b\np:q,r\np,q:r\n")), ElementsAre("p:q:r", "p:q:r'"));
}

TEST_F(Cross, StaysSparseWithManyLevels) {
  std::string csv = "a,b,c\n";
  for (int i = 0; i < 100000; ++i) csv += fmt::format("a{},b{},c{}\n", i, i / 2, i % 7);
  EXPECT_EQ(levels(fit("cross(a, b, c) ~ categorical()", csv)).size(), 100000);
}

TEST_F(Cross, OfNumbersIsTheirProduct) {
  EXPECT_THAT(values(fit("cross(x, y, z) ~ normal(0, 1)", "x,y,z\n1,1,1\n"), "x,y,z\n2,-3,4\n1,NA,1\n"),
              ElementsAre(-24, IsNan()));
}

TEST_F(Cross, OfANumberAndACategoryGivesASlopeForEachLevel) {
  const Model model = reloaded(fit("y ~ normal(mean = linear(g, cross(x, g)), sd = 1)",
                                   "g,x,y\na,-1,-1\na,0,1\na,2.5,6\nb,-2,10\nb,1,1\nb,3,-5\n"));
  EXPECT_NEAR(estimate(model, "", "cross(x, g)=a"), 2, 1e-8);
  EXPECT_NEAR(estimate(model, "", "cross(x, g)=b"), -3, 1e-8);
  EXPECT_THAT(predict(model, "g,x\na,-10\nb,-10\n", "y"), near({-19, 34}, 1e-7));
}

TEST_F(Cross, RefusesWhatItCannotCross) {
  const auto error = [&](const std::string& call) {
    return error_of([&] { fit("y ~ normal(mean = linear(" + call + "))", "y,x,z,g\n1,1e200,1e200,a\n2,3,1,b\n"); });
  };
  EXPECT_THAT(error("cross(x, x)"), HasSubstr("two or more different columns"));
  EXPECT_THAT(error("cross(x, words(g))"), HasSubstr("'words(g)' is neither"));
  EXPECT_THAT(error("cross(x, z, g)"), HasSubstr("too large"));
}

}  // namespace
}  // namespace gdm::test
