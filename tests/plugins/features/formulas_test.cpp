#include "plugins/features/feature_workspace.hpp"

namespace gdm::test {
namespace {

class Formulas : public FeatureWorkspace {
 protected:
  std::vector<double> evaluate(const std::string& formula, std::string_view csv) {
    return values(fit("let z = " + formula + "\nz ~ normal(0, 1)", csv), csv);
  }
};

TEST_F(Formulas, ArithmeticHasTheUsualPrecedence) {
  const std::string csv = "a,b\n3,2\n";
  EXPECT_THAT(evaluate("1 + a * b ^ 2", csv), ElementsAre(13));
  EXPECT_THAT(evaluate("(1 + a) / b / 4", csv), ElementsAre(0.5));
  EXPECT_THAT(evaluate("a - b - 1", csv), ElementsAre(0));
  EXPECT_THAT(evaluate("-a ^ 2", csv), ElementsAre(-9));
  EXPECT_THAT(evaluate("b ^ a ^ 2", csv), ElementsAre(512));
  EXPECT_THAT(evaluate("sqrt(a + 1) * b ^ -2", csv), ElementsAre(0.5));
}

TEST_F(Formulas, ComparisonsGiveZeroOrOne) {
  const std::map<std::string, std::vector<double>> expected = {
      {"x < 2", {1, 0, 0}}, {"x <= 2", {1, 1, 0}}, {"x > 2", {0, 0, 1}},     {"x >= 2", {0, 1, 1}},
      {"x = 2", {0, 1, 0}}, {"x != 2", {1, 0, 1}}, {"1 < x < 3", {0, 1, 0}}, {"x in [1, 3]", {1, 0, 1}}};
  for (const auto& [formula, cells] : expected) EXPECT_EQ(evaluate(formula, "x\n1\n2\n3\n"), cells) << formula;
}

TEST_F(Formulas, NotBindsTighterThanAndWhichBindsTighterThanOr) {
  const std::string csv = "a,b\n0,0\n0,1\n1,0\n1,1\n";
  EXPECT_THAT(evaluate("not a = 1 and b = 1", csv), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(evaluate("a = 1 or a = 0 and b = 1", csv), ElementsAre(0, 1, 1, 1));
}

TEST_F(Formulas, ACategoryIsComparedWithTexts) {
  const std::string csv = "c,k\nred,0\nblue,0\ngreen,0\n,0\n";
  EXPECT_THAT(evaluate(R"(c = "red")", csv), ElementsAre(1, 0, 0, IsNan()));
  EXPECT_THAT(evaluate(R"("red" != c)", csv), ElementsAre(0, 1, 1, IsNan()));
  EXPECT_THAT(evaluate(R"(c in ["red", "green"])", csv), ElementsAre(1, 0, 1, IsNan()));
}

TEST_F(Formulas, DISABLED_ATextNeedNotOccurInTraining) {
  const Model model = fit("let z = c = \"red\"\nz ~ normal(0, 1)", "c\nblue\n");
  EXPECT_THAT(values(reloaded(model), "c\nred\npink\n"), ElementsAre(1, 0));
}

TEST_F(Formulas, AMissingCellIsMissingUnlessTheRestDecides) {
  const std::string csv = "a,b\n,0\n,1\n1,1\n";
  EXPECT_THAT(evaluate("a * b", csv), ElementsAre(IsNan(), IsNan(), 1));
  EXPECT_THAT(evaluate("a ^ b", csv), ElementsAre(IsNan(), IsNan(), 1));
  EXPECT_THAT(evaluate("a > 0 and b > 0", csv), ElementsAre(0, IsNan(), 1));
  EXPECT_THAT(evaluate("a > 0 or b > 0", csv), ElementsAre(IsNan(), 1, 1));
  EXPECT_THAT(evaluate("missing(a) + b", csv), ElementsAre(1, 2, 1));
}

TEST_F(Formulas, AResultThatIsNotFiniteNamesItsLine) {
  for (const std::string row : {"1,0", "0,0"})
    EXPECT_THAT(error_of([&] { evaluate("a / b", "a,b\n1,1\n" + row + '\n'); }), HasSubstr("t.csv:3"));
}

TEST_F(Formulas, AConditionCanBeAParentOrATarget) {
  const std::string csv = "x,y\n1,10\n2,12\n3,20\n4,24\n5,22\n";
  const Model model = fit("let big = x > 2\nbig ~ bernoulli()\ny | big ~ normal()", csv);
  EXPECT_NEAR(estimate(model, "mean", "", "big=1"), 22, 1e-12);
  EXPECT_EQ(predict(reloaded(model), "y\n14\n", "p_1"), predict(model, "y\n14\n", "p_1"));
}

TEST_F(Formulas, LetsBuildOnEachOtherButNotOnThemselves) {
  EXPECT_THAT(values(fixed("let u = x + 1\nlet v = u * u\nv ~ normal(0, 1)"), "x\n2\n"), ElementsAre(9));
  EXPECT_THAT(error_of([&] { fixed("let u = v + 1\nlet v = u\nv ~ normal(0, 1)"); }), HasSubstr("in terms of itself"));
  EXPECT_THAT(error_of([&] { fit("let x = y + 1\nx ~ normal()", "x,y\n1,2\n"); }), HasSubstr("already has a column"));
}

}  // namespace
}  // namespace gdm::test
