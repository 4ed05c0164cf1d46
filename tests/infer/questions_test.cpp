// Queries, draws, imputation and scores, against the arithmetic of normal distributions.

#include <numbers>
#include <numeric>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

constexpr double pi = std::numbers::pi;
double below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double bell(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * pi); }
double mean(const std::vector<double>& x) {
  return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
}

class Questions : public Workspace {
 protected:
  Model heights = fixed(
      "sex ~ categorical(p = {F: 0.4, M: 0.6})\nheight | sex = \"F\" ~ normal(160, 6)\nheight | sex = \"M\" ~ "
      "normal(170, 8)");
  Model pair = fixed("x, y ~ mvnormal([0, 0], [[1, 0.5], [0.5, 1]])");
};

TEST_F(Questions, IntervalsAndMeans) {
  EXPECT_NEAR(ask(heights, "P(154 < height <= 166 | sex = F)"), below(1) - below(-1), 1e-12);
  EXPECT_NEAR(ask(heights, "P(sex = \"M\" | height = 166)"),
              0.6 * bell(0.5) / 8 / (0.6 * bell(0.5) / 8 + 0.4 * bell(1) / 6), 1e-12);
  EXPECT_NEAR(ask(heights, "P(height > 220 | sex = F)") / below(-10), 1, 1e-9);
  EXPECT_NEAR(ask(heights, "E(height | sex = M, height > 170)"), 170 + 8 * std::sqrt(2 / pi), 1e-6);
  EXPECT_EQ(ask(heights, "P(height < 150 | height > 160)"), 0);
  EXPECT_THAT(numbers(Engine::query(heights, "E(height | sex)"), "mean"), near({160, 170}, 1e-12));
}

TEST_F(Questions, AboutCorrelatedNumbers) {
  EXPECT_NEAR(ask(pair, "E(y | x = 2)"), 1, 1e-12);
  EXPECT_NEAR(ask(pair, "P(x > 0, y > 0)"), 0.25 + std::asin(0.5) / (2 * pi), 1e-7);
  EXPECT_NEAR(ask(pair, "E(y | x > 0)"), 0.5 * std::sqrt(2 / pi), 1e-6);
}

TEST_F(Questions, AboutWholeNumbers) {
  const Model counts = fixed("n ~ poisson(2)");
  EXPECT_NEAR(ask(counts, "P(n < 2)"), 3 * std::exp(-2), 1e-12);
  EXPECT_NEAR(ask(counts, "P(n <= 2)"), 5 * std::exp(-2), 1e-12);
  EXPECT_NEAR(ask(counts, "P(n = 1 | n in [0, 1])"), 2.0 / 3, 1e-12);
  EXPECT_NEAR(ask(counts, "E(n | n != 0)"), 2 / (1 - std::exp(-2)), 1e-9);
}

TEST_F(Questions, AModelWithoutATableTakesLevelsFromItsLines) {
  const Model model = fixed("rain ~ bernoulli(0.2)\nx | rain ~ normal(0, 1)\nx | rain = \"yes\" ~ normal(10, 1)");
  EXPECT_NEAR(ask(model, "E(x)"), 2, 1e-12);
  EXPECT_THAT(error_of([&] { fixed("x1..x9 ~ normal(0, 1)"); }), HasSubstr("needs a table's header"));
}

TEST_F(Questions, Tables) {
  const Model model = fit("x ~ categorical()\ny | x ~ categorical(smoothing = 0)", "x,y\n1,0\n1,0\n2,0\n2,1\n");
  EXPECT_THAT(numbers(Engine::query(model, "P(x, y)"), "p"), near({0.5, 0, 0.25, 0.25}, 1e-12));
  EXPECT_THAT(numbers(Engine::query(model, "P(x | y)"), "p"), near({2.0 / 3, 1.0 / 3, 0, 1}, 1e-12));
  EXPECT_NEAR(ask(model, "E(x)"), 1.5, 1e-12);
}

TEST_F(Questions, ThatHaveNoAnswerSayWhy) {
  const auto why = [&](const Model& model, const char* query) { return error_of([&] { ask(model, query); }); };
  EXPECT_THAT(why(heights, "P(height = 170)"), HasSubstr("continuous"));
  EXPECT_THAT(why(heights, "P(hieght > 170)"), HasSubstr("did you mean 'height'"));
  EXPECT_THAT(why(heights, "P(sex = W)"), HasSubstr("no level 'W'"));
  EXPECT_THAT(why(heights, "E(sex)"), HasSubstr("no mean"));
  EXPECT_THAT(why(heights, "P(sex = F | sex = F, sex = M)"), HasSubstr("impossible"));
  EXPECT_THAT(why(fixed("x ~ cauchy(0, 1)"), "E(x)"), HasSubstr("no finite mean"));
  const Model conditional = fixed("y ~ bernoulli(p = logistic(linear(x, weights = {x: 2}, intercept = 0)))");
  EXPECT_THAT(why(conditional, "P(y = 1)"), HasSubstr("must give it"));
  EXPECT_NEAR(ask(conditional, "P(y = 1 | x = 1)"), 1 / (1 + std::exp(-2)), 1e-12);
  EXPECT_THAT(error_of([&] { (void)engine.sample(conditional, {}); }), HasSubstr("conditional"));
}

TEST_F(Questions, DrawsMeetTheirConditions) {
  const Table tall = engine.sample(heights, {.rows = 20000, .given = "height > 170"});
  EXPECT_GT(std::ranges::min(numbers(tall, "height")), 170);
  EXPECT_NEAR(mean(numbers(tall, "sex")), 0.3 / (0.3 + 0.4 * below(-10.0 / 6)), 0.007);  // four standard errors
  EXPECT_NEAR(mean(numbers(engine.sample(pair, {.rows = 20000, .given = "x = 2"}), "y")), 1, 0.025);
}

TEST_F(Questions, DrawsDependOnTheSeedAndTheRowAlone) {
  std::vector<double> many = numbers(engine.sample(heights, {.rows = 9000, .seed = 3}), "height");
  many.resize(300);
  EXPECT_EQ(numbers(engine.sample(heights, {.rows = 300, .seed = 3}), "height"), many);
  EXPECT_NE(numbers(engine.sample(heights, {.rows = 300, .seed = 4}), "height"), many);
}

TEST_F(Questions, DrawsComeInTheTablesOwnColumns) {
  const Model model = fit("log(x) ~ normal()", "x\n1\n100\n");
  EXPECT_GT(std::ranges::min(numbers(engine.sample(model, {.rows = 1000}), "x")), 0);
  EXPECT_THAT(notes.text, HasSubstr("outside the training range"));
}

TEST_F(Questions, ANumberIsPredictedWithItsInterval) {
  Dataset data = table("x\n2\n");
  const Table predicted = engine.predict(pair, data, {.target = "y"});
  EXPECT_THAT(numbers(predicted, "sd"), near({std::sqrt(0.75)}, 1e-12));
  EXPECT_THAT(numbers(predicted, "upper"), near({1 + 1.959963984540054 * std::sqrt(0.75)}, 1e-8));
  Dataset unknown = table("id,sex\n1,\n");
  EXPECT_THAT(numbers(engine.predict(heights, unknown, {.target = "height"}), "sd"),
              near({std::sqrt(0.4 * 72 + 0.6 * 80)}, 1e-12));
}

TEST_F(Questions, ImputingChangesOnlyTheGaps) {
  write("h.gdm", heights.spec->program.source.text);
  write("gaps.csv", ",note,sex,height\n0,007,F,NA\n1,,,190.0\n2,x,other,\n");
  EXPECT_EQ(shell("gdm impute h.gdm gaps.csv").out, ",note,sex,height\n0,007,F,160\n1,,M,190.0\n2,x,other,166\n");
}

TEST_F(Questions, AColumnThatWasAlwaysEmptyStaysEmpty) {
  const char* csv = "a,b,void\np,q,\np,q,\nr,s,\np,,\n";
  const Model model = fit("a, b, void ~ aode()", csv);
  Dataset data = table(csv);
  const Table filled = engine.impute(model, data);
  EXPECT_EQ(filled.columns[1]->text(3), "q");
  EXPECT_EQ(filled.columns[2]->missing, 4);
  EXPECT_THAT(error_of([&] { ask(model, "P(a | void)"); }), HasSubstr("has no levels"));
}

TEST_F(Questions, ScoresAndNovelty) {
  Dataset data = table("x,y\n1,2\n1,\n");
  EXPECT_THAT(numbers(engine.score(pair, data, {.given = {"x"}}), "log_density"),
              near({std::log(bell(1.5 / std::sqrt(0.75)) / std::sqrt(0.75)), 0}, 1e-12));
  // The squared distance of the first row is 4, which has two degrees of freedom.
  EXPECT_THAT(numbers(engine.score(pair, data, {.novelty = true}), "novelty"),
              near({1 - std::exp(-2), below(1) - below(-1)}, 0.014));
}

}  // namespace
}  // namespace gdm::test
