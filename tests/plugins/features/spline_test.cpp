#include <fmt/format.h>

#include "plugins/features/feature_workspace.hpp"

namespace gdm::test {
namespace {

class Spline : public FeatureWorkspace {
 protected:
  static std::vector<double> knots(const Model& model) { return model.derivations.back().state.at("knots"); }
};

// SciPy's CubicSpline(bc_type = "natural") through the same points, and its tangents at the ends.
TEST_F(Spline, SpansTheNaturalCubicSplines) {
  const Model model =
      fit("y ~ normal(mean = linear(spline(x, at = [0, 1, 3, 7, 8])), sd = 1)", "x,y\n0,0\n1,2\n3,-1\n7,4\n8,3\n");
  EXPECT_THAT(
      predict(model, "x\n0.4\n2\n5\n7.5\n-2\n11\n", "y"),
      near({1.0514246575, 0.8801369863, 1.0684931507, 3.6586044521, -2 * 2.7482876712, 3 - 3 * 1.4229452055}, 1e-8));
}

TEST_F(Spline, TwoKnotsGiveALine) {
  EXPECT_THAT(values(fixed("spline(x, at = [2, 6]) ~ normal(0, 1)"), "x\n0\n3\n10\n"), near({-0.5, 0.25, 2}, 1e-15));
}

TEST_F(Spline, StaysBetweenZeroAndOneOnUnevenKnots) {
  const Model model = fixed("spline(x, at = [0, 1e-9, 1, 1e6, 1e12]) ~ normal(0, 1)");
  for (const auto& [name, cells] : all_values(model, "x\n0\n5e-10\n0.5\n1000\n5e11\n1e12\n"))
    EXPECT_THAT(cells, ::testing::Each(::testing::DoubleNear(0.5, 0.5))) << name;
}

TEST_F(Spline, KnotsAreQuantilesAndAWeightEqualsRepeatedRows) {
  EXPECT_THAT(knots(fit("spline(x) ~ normal()", "x\n1\n2\n3\n4\n5\n6\n7\n8\n9\n")), ElementsAre(1, 3, 5, 7, 9));
  EXPECT_THAT(knots(fit("spline(x, knots = 3) ~ normal()", "x\n1\n2\n2\n4\n4\n9\n")), ElementsAre(1, 3, 9));
  EXPECT_THAT(knots(fit("spline(x, knots = 3) ~ normal()\nweight w", "x,w\n1,1\n2,2\n4,2\n9,1\n50,0\nNA,4\n")),
              ElementsAre(1, 3, 9));
}

TEST_F(Spline, DoesNotDependOnUnits) {
  const auto in_units = [&](double shift, double scale) {
    std::string csv = "x\n";
    for (int i = 0; i < 40; ++i) csv += fmt::format("{}\n", shift + scale * i * i);
    return all_values(reloaded(fit("spline(x) ~ normal()", csv)), csv);
  };
  const auto plain = in_units(0, 1);
  ASSERT_EQ(plain.size(), 4);
  for (const auto& other : {in_units(1e12, 1), in_units(0, 1e-200)}) {
    for (std::size_t j = 0; j < plain.size(); ++j) EXPECT_THAT(other[j].second, near(plain[j].second, 1e-13));
  }
}

TEST_F(Spline, MergedKnotsLeaveColumnsOfZeros) {
  const std::string model = "y ~ normal(mean = linear(spline(x)), sd = 1)";
  const Model tied = fit(model, "x,y\n0,1\n0,2\n0,3\n0,2\n1,5\n");
  const auto all = all_values(tied, "x,y\n0.5,0\nNA,0\n");
  EXPECT_THAT(all[0].second, ElementsAre(::testing::DoubleEq(0.5), IsNan()));
  EXPECT_THAT(all[3].second, ElementsAre(0, IsNan()));
  EXPECT_THAT(predict(tied, "x\n2\n", "y"), near({8}, 1e-9));
  EXPECT_THAT(predict(fit(model, "x,y\n4,1\n4,2\n"), "x\n9\n", "y"), near({1.5}, 1e-9));
}

TEST_F(Spline, RefusesBadKnots) {
  const auto error = [&](const std::string& call) { return error_of([&] { fixed(call + " ~ normal(0, 1)"); }); };
  EXPECT_THAT(error("spline(x)"), HasSubstr("learns its knots"));
  EXPECT_THAT(error("spline(x, at = [2, 1])"), HasSubstr("increasing order"));
  EXPECT_THAT(error("spline(x, at = [1, 1])"), HasSubstr("different knots"));
  EXPECT_THAT(error("spline(x, knots = 2, at = [1, 2])"), HasSubstr("already decides"));
  EXPECT_THAT(error_after_damage(fit("spline(x) ~ normal()", "x\n-77\n2\n3\n"), "\"knots\"", "\"other\""),
              HasSubstr("at most 5 knots"));
}

}  // namespace
}  // namespace gdm::test
