// EM, and adding rows to a fit.

#include <fmt/format.h>

#include "support/random_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

class Hidden : public Workspace {
 protected:
  Model refit(const std::string& model, std::string_view csv, const FitOptions& options) {
    Dataset data = table(csv);
    return engine.fit(engine.parse({.name = "m.gdm", .text = model}), data, options);
  }
};

TEST_F(Hidden, ComponentsFarApartAreFoundInOrderWhateverTheSeed) {
  const char* model = "latent c ~ categorical(levels = 3)\nx | c ~ normal()";
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Model mixture = refit(model, "x\n101\n99\n-1\n1\n49\n51\n49\n51\n", {.seed = seed});
    EXPECT_NEAR(estimate(mixture, "mean", "", "c=1"), 0, 1e-9);
    EXPECT_NEAR(estimate(mixture, "mean", "", "c=3"), 100, 1e-9);
    EXPECT_NEAR(estimate(mixture, "p", "2"), 0.5, 1e-9);
    EXPECT_THAT(predict(mixture, "x\n50\n", "p_2"), near({1}, 1e-9));
  }
}

TEST_F(Hidden, ACollapsedComponentIsRepaired) {
  const Model mixture =
      fit("latent c ~ categorical(levels = 2)\nx | c ~ normal()", "x\n0\n0\n0\n0\n100\n100\n100\n100\n");
  EXPECT_EQ(mixture.record.termination, Termination::converged);
  EXPECT_NEAR(estimate(mixture, "sd", "", "c=1"), std::sqrt(2500.0 / 5), 0.5);
  EXPECT_THAT(notes.text, HasSubstr("no spread"));
}

TEST_F(Hidden, ComponentsOfTwoFamilies) {
  const Model mixture =
      fit("latent c ~ categorical(levels = 2)\nx | c = \"1\" ~ exponential()\nx | c = \"2\" ~ normal()",
          "x\n-101\n-99\n-100\n1\n2\n3\n6\n");
  EXPECT_NEAR(estimate(mixture, "rate"), 1.0 / 3, 1e-9);
  EXPECT_NEAR(estimate(mixture, "mean"), -100, 1e-9);
}

TEST_F(Hidden, AMixtureWithinEachClass) {
  const Model model =
      fit("y ~ categorical()\nlatent part | y ~ categorical(levels = 2)\nx | y, part ~ normal(shared sd)",
          "x,y\n-1,a\n1,a\n99,a\n101,a\n49,b\n51,b\n199,b\n201,b\n");
  EXPECT_NEAR(estimate(model, "sd"), 1, 1e-9);
  EXPECT_NEAR(estimate(model, "mean", "", "y=b, part=1"), 50, 1e-9);
}

TEST_F(Hidden, UnlabelledRowsCountByTheirWeight) {
  const std::string model = "y ~ categorical()\nx | y ~ normal()\n";
  const char* rows = "x,y\n-1,a\n1,a\n999,b\n1001,b\n3,\n";
  EXPECT_NEAR(estimate(fit(model, rows), "mean", "", "y=a"), 1, 1e-9);
  EXPECT_NEAR(estimate(fit(model + "fit em(unlabelled = 0.5)", rows), "mean", "", "y=a"), 1.5 / 2.5, 1e-9);
  EXPECT_NEAR(estimate(fit(model + "fit newton()", rows), "mean", "", "y=a"), 1, 1e-9);
}

TEST_F(Hidden, GapsInOneColumnGiveTheRegressionEstimate) {
  // Anderson (1957): v on u has the slope 0.8 in the complete rows, and u has the mean 3 and the variance 2 in all.
  const Model model = fit("u, v ~ mvnormal()", "u,v\n1,1\n2,3\n3,2\n4,4\n5,\n");
  EXPECT_NEAR(estimate(model, "mean", "v"), 2.5 + 0.8 * (3 - 2.5), 1e-6);
  EXPECT_NEAR(estimate(model, "cov", "u", "", "v"), 0.8 * 2, 1e-5);
}

TEST_F(Hidden, ManyLevelsAtOnceEqualOneAtATime) {
  // A row with no number makes its block take the levels one at a time, and adds nothing to a fit.
  const std::string model = "g ~ categorical()\nu, v | g ~ mvnormal()\nfit em(iterations = 5, tolerance = 0)";
  RandomTable rows(250, 0);
  for (std::size_t row = 1; row < rows.cells.size(); ++row)
    rows.cells[row][4] = row % 3 == 0 ? "" : rows.cells[row][0] + rows.cells[row][1];
  const std::string blank = "a,no,,,\n";
  const Model together = fit(model, rows.csv());
  std::vector<double> expected = score(fit(model, rows.csv() + blank), rows.csv() + blank);
  expected.pop_back();
  EXPECT_EQ(together.variables[together.target].levels(), 6);
  EXPECT_THAT(score(together, rows.csv()), near(expected, 1e-10));
}

TEST_F(Hidden, EmNeverLosesLikelihood) {
  struct Trace final : Hooks {
    bool on_iteration(const FitState& state) override { return values.push_back(state.objective), true; }
    std::vector<double> values;
  } trace;
  refit(
      "latent c ~ categorical(levels = 3)\nu, v | c ~ mvnormal()\ng | c ~ categorical(smoothing = 0)\nfit "
      "em(iterations = 20, tolerance = 0, restarts = 1)",
      RandomTable(500, 0.1).csv(), {.hooks = &trace});
  EXPECT_EQ(trace.values.size(), 20);
  EXPECT_TRUE(std::ranges::is_sorted(trace.values, std::greater()));
}

TEST_F(Hidden, AnUpdateEqualsARefit) {
  RandomTable all(300, 0);
  std::ranges::sort(all.cells.begin() + 1, all.cells.end(),
                    std::greater());  // so that the later rows bring a first level
  RandomTable first = all;
  RandomTable second = all;
  first.cells.resize(120);
  second.cells.erase(second.cells.begin() + 1, second.cells.begin() + 120);
  for (const char* model : {"y ~ categorical()\nu, v | y ~ mvnormal()\ng | y, f ~ categorical()",
                            "y ~ categorical()\nothers(number) | y ~ normal(shared sd)\nf | y ~ bernoulli()"}) {
    Engine::save(fit(model, first.csv()), folder / "m.json");
    const Model earlier = engine.load(folder / "m.json");
    const Model updated = refit(model, second.csv(), {.update = &earlier});
    EXPECT_THAT(score(updated, all.csv()), near(score(fit(model, all.csv()), all.csv()), 1e-10));
    EXPECT_EQ(updated.record.rows, 300);
  }
}

TEST_F(Hidden, AnUpdateThatCannotBeExactIsRefused) {
  const std::string rows = RandomTable(100, 0).csv();
  for (const auto& [model, cause] :
       {std::pair{"f ~ bernoulli(p = logistic(linear(u)))", "iterative"}, {"bins(u) ~ categorical()", "'bins'"}}) {
    const Model earlier = fit(model, rows);
    EXPECT_THAT(error_of([&, text = model] { refit(text, rows, {.update = &earlier}); }), HasSubstr(cause));
    EXPECT_THAT(error_of([&] { refit("u ~ normal()", rows, {.update = &earlier}); }), HasSubstr("another model"));
  }
}

}  // namespace
}  // namespace gdm::test
