// Functions of a number, `scale`, `missing` and `category`.

#include <numbers>

#include "plugins/features/feature_workspace.hpp"

namespace gdm::test {
namespace {

using Functions = FeatureWorkspace;
using Scale = FeatureWorkspace;
using Missing = FeatureWorkspace;
using Category = FeatureWorkspace;

TEST_F(Functions, WorkRowByRow) {
  EXPECT_THAT(values(fixed("log(x) ~ normal(0, 1)"), "x\n1\n2\n"), near({0, std::numbers::ln2}, 1e-15));
  EXPECT_THAT(values(fixed("exp(x) ~ normal(0, 1)"), "x\n0\n1\n"), near({1, std::numbers::e}, 1e-15));
  EXPECT_THAT(values(fixed("sqrt(abs(x)) ~ normal(0, 1)"), "x\n-9\n4\nNA\n"), ElementsAre(3, 2, IsNan()));
}

TEST_F(Functions, TheDensityIsThatOfTheDerivedValue) {
  EXPECT_THAT(score(fixed("sqrt(x) ~ normal(3, 1)"), "x\n9\n"), near({-std::log(2 * std::numbers::pi) / 2}, 1e-12));
}

TEST_F(Functions, AValueOutsideTheDomainNamesItsLine) {
  for (const std::string function : {"log", "sqrt"}) {
    EXPECT_THAT(error_of([&] { fit(function + "(x) ~ normal()", "x\n1\n-2\n"); }),
                ::testing::AllOf(HasSubstr("t.csv:3"), HasSubstr("x is -2")));
  }
}

TEST_F(Functions, AllButAbsHaveAnInverse) {
  for (const std::string function : {"log", "exp", "sqrt"})
    EXPECT_THAT(inverted(fixed(function + "(x) ~ normal(0, 1)"), "x\n0.5\n7\n")->numbers, near({0.5, 7}, 1e-14));
  EXPECT_FALSE(inverted(fixed("abs(x) ~ normal(0, 1)"), "x\n1\n"));
}

TEST_F(Scale, UsesTheTrainingMeanAndAnSdThatDividesByN) {
  const Model model = reloaded(fit("scale(x) ~ normal()", "x\n2\n4\n4\n4\nNA\n5\n5\n7\n9\n"));
  EXPECT_THAT(values(model, "x\n5\n105\nNA\n"), ElementsAre(0, 50, IsNan()));
  EXPECT_THAT(inverted(model, "x\n-3\n8\n")->numbers, near({-3, 8}, 1e-14));
}

TEST_F(Scale, AWeightEqualsRepeatedRows) {
  const Model model = fit("scale(x) ~ normal()\nweight w", "x,w\n2,1\n4,3\n5,2\n7,1\n9,1\n1e9,0\n");
  EXPECT_THAT(values(model, "x\n5\n9\n"), near({0, 2}, 1e-14));
}

TEST_F(Scale, AnOffsetCostsNoDigits) {
  EXPECT_THAT(values(fit("scale(x) ~ normal()", "x\n1000000001\n1000000003\n"), "x\n1000000005\n"), ElementsAre(3));
}

TEST_F(Scale, AConstantColumnGivesZero) {
  EXPECT_THAT(values(fit("scale(x) ~ normal(0, 1)", "x\n0.1\n0.1\n0.1\n"), "x\n0.1\n8\nNA\n"),
              ElementsAre(0, 0, IsNan()));
}

TEST_F(Scale, NeedsRowsAndASoundState) {
  EXPECT_THAT(error_of([&] { fixed("scale(x) ~ normal(0, 1)"); }), HasSubstr("training rows"));
  EXPECT_THAT(error_after_damage(fit("scale(x) ~ normal(0, 3)", "x\n0\n4\n"), "\"sd\":[2.0]", "\"sd\":[-2.0]"),
              HasSubstr("sd of 0 or more"));
}

TEST_F(Missing, IsANumberThatIsNeverMissing) {
  EXPECT_THAT(values(fit("missing(x) ~ normal()", "x\n1\nNA\n"), "x\n0\n?\n3\n"), ElementsAre(0, 1, 0));
}

TEST_F(Missing, IsACategoryWhereOneIsWanted) {
  const Model model = fit("missing(x) ~ bernoulli()", "x,z\n1,0\n,0\n2,0\n3,0\n");
  EXPECT_THAT(levels(model), ElementsAre("0", "1"));
  EXPECT_THAT(score(reloaded(model), "x,z\n,0\n5,0\n"), near({std::log(0.25), std::log(0.75)}, 1e-12));
}

TEST_F(Missing, ALevelNeverSeenIsNoGap) {
  EXPECT_THAT(values(fit("missing(x) ~ bernoulli()", "x,z\nred,0\n,0\n"), "x,z\nblue,0\n,0\n"), ElementsAre(0, 1));
}

TEST_F(Category, GivesEachNumberAWeightOfItsOwn) {
  const Model model = fit("y ~ bernoulli(p = logistic(linear(category(x))))\nweight w",
                          "y,x,w\n0,1,1\n1,1,1\n0,2,1\n1,2,9\n0,3,3\n1,3,1\n");
  EXPECT_THAT(predict(model, "x\n1\n2\n3\n", "p_1"), near({0.5, 0.9, 0.25}, 1e-6));
}

TEST_F(Category, WrittenLevelsKeepTheirOrderAndAreAllThereAre) {
  const std::string text = R"(category(x, levels = ["low", "mid", "high"]) ~ categorical())";
  EXPECT_THAT(reloaded(fit(text, "x\nhigh\nlow\n")).variables[0].info.levels, ElementsAre("low", "mid", "high"));
  EXPECT_THAT(error_of([&] { fit(text, "x\nlow\nhuge\n"); }), HasSubstr("t.csv:3"));
  EXPECT_THAT(error_of([&] { fit("category(x, levels = [1, 1]) ~ categorical()", "x\n1\n"); }), HasSubstr("different"));
}

}  // namespace
}  // namespace gdm::test
