// Properties that every density of a category or a vector must have.

#include <fmt/format.h>

#include <numeric>

#include "rows.hpp"

namespace gdm::test {
namespace {

enum class Space : std::uint8_t { levels, numbers, shares, counts, presences };

struct Case {
  std::string name;
  std::string density;
  Space space;
  int width;
  int levels = 3;
  std::string words = {};  // the feature that makes a column of counts

  friend void PrintTo(const Case& own, std::ostream* out) { *out << own.name; }  // NOLINT
};

constexpr double mean_length = 3;

const std::vector<Case> cases = {
    {"categorical", "categorical()", Space::levels, 1},
    {"bernoulli", "bernoulli()", Space::levels, 1, 2},
    {"aode", "aode()", Space::levels, 3},
    {"aode_unsmoothed", "aode(smoothing = 0)", Space::levels, 3},
    {"bernoulli_words", "bernoulli()", Space::presences, 3, 2, "words(text, binary = true)"},
    {"multinomial", "multinomial(length = 3)", Space::counts, 3},
    {"multinomial_shared", "multinomial(shared p, length = 3)", Space::counts, 3},
    {"multinomial_words", "multinomial(length = 3)", Space::counts, 3, 3, "words(text)"},
    {"dirichlet", "dirichlet()", Space::shares, 3},
    {"dirichlet_shared", "dirichlet(shared alpha)", Space::shares, 3},
    {"kde", "kde()", Space::numbers, 1},
    {"kde_shared", "kde(shared bandwidth)", Space::numbers, 1},
    {"mvnormal", "mvnormal()", Space::numbers, 2},
    {"mvnormal_shared", "mvnormal(shared cov)", Space::numbers, 2},
    {"mvstudent", "mvstudent()", Space::numbers, 2},
    {"mvstudent_shared", "mvstudent(shared scale, df = 5)", Space::numbers, 2},
};

/// A rule for summing or integrating along one column: each value with its measure.
std::vector<std::pair<double, double>> axis_of(const Case& own) {
  std::vector<std::pair<double, double>> axis;
  if (own.space == Space::numbers) {
    for (int i = -200; i <= 200; ++i) axis.emplace_back(std::sinh(i * 0.03), 0.03 * std::cosh(i * 0.03));
  } else if (own.space == Space::shares) {
    for (int i = 0; i < 200; ++i) axis.emplace_back((i + 0.5) / 200, 1.0 / 200);
  } else {
    for (int k = 0; k < (own.space == Space::counts ? 22 : own.levels); ++k) axis.emplace_back(k, 1);
  }
  return axis;
}

/// The same over whole rows. The measure of counts is the Poisson probability of their total.
std::pair<RowList, std::vector<double>> grid_of(const Case& own) {
  const auto axis = axis_of(own);
  const int free = own.space == Space::shares ? own.width - 1 : own.width;
  RowList rows(std::lround(std::pow(axis.size(), free)));
  std::vector<double> measures(rows.size(), 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Row& row = rows[i];
    for (std::size_t rest = i; std::ssize(row) < free; rest /= axis.size()) {
      row.push_back(axis[rest % axis.size()].first);
      measures[i] *= axis[rest % axis.size()].second;
    }
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    if (own.space == Space::counts)
      measures[i] = std::exp(total * std::log(mean_length) - mean_length - std::lgamma(total + 1));
    if (own.space != Space::shares) continue;
    row = {row[0], (1 - row[0]) * row[1], (1 - row[0]) * (1 - row[1])};
    measures[i] *= 1 - row[0];
  }
  return {rows, measures};
}

class JointDensity : public Workspace, public ::testing::WithParamInterface<Case> {
 protected:
  JointDensity() {
    for (int i = 0; i < 120; ++i) rows.push_back(make_row(i));
  }

  /// Even rows are at level 0 of the parent, and odd ones at level 1.
  [[nodiscard]] Row make_row(int i) const {
    Random random(1, i);
    const double common = random.uniform();
    Row row(own.width);
    for (int j = 0; j < own.width; ++j) {
      const double u = (common + 2 * std::pow(random.uniform(), 1 + (i + j) % 2)) / 3;
      row[j] = own.space == Space::shares ? 0.3 + u : std::floor(u * own.levels);
      if (own.space == Space::numbers)
        row[j] = (i % 9 == 0 ? 2 : 1) * (standard_normal(random) + 2 * common - 1) + i % 2;
    }
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& cell : row) cell /= own.space == Space::shares ? total : 1;
    return row;
  }

  /// Every fifth row counts three times, by its weight or by its copies.
  [[nodiscard]] std::string csv(bool weighted = false) const {
    std::string text = "g,w,text,x0,x1,x2\n";
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::string words = "-";
      for (int j = 0; j < own.width && !own.words.empty(); ++j) {
        for (int k = 0; k < rows[i][j]; ++k) words += fmt::format(" word{}", j);
      }
      Row cells = rows[i];
      cells.resize(3);
      const int times = i % 5 == 0 ? 3 : 1;
      for (int copy = 0; copy < (weighted ? 1 : times); ++copy)
        text += fmt::format("{},{},{},{}\n", i % 2, times, words, fmt::join(cells, ","));
    }
    return text;
  }

  [[nodiscard]] std::string source() const {
    const std::string columns = !own.words.empty() ? own.words
                                : own.width == 1   ? "x0"
                                                   : fmt::format("x0..x{}", own.width - 1);
    return fmt::format("g ~ categorical()\n{} | g ~ {}\n", columns, own.density);
  }

  [[nodiscard]] std::unique_ptr<Statistics> gather(const Factor& factor, int from, int to, bool swapped = false) const {
    auto statistics =
        factor.density().as<Estimating>()->statistics(factor.layout, factor.values, factor.distribution.get());
    for (int level = 0; level < 2; ++level) {
      RowList at_level;
      for (int i = from + level; i < to; i += 2) at_level.push_back(rows[i]);
      const MadeBlock made(factor.layout, at_level, swapped ? 1 - level : level);
      statistics->add(made.block(), made.groups());
    }
    return statistics;
  }

  [[nodiscard]] std::vector<double> scores_after(const Factor& factor, Statistics& statistics) const {
    Values values = factor.values;
    Estimate result;
    statistics.estimate(values, result);
    return scores_of(factor.layout, *factor.density()->bind(factor.layout, values), rows, 1);
  }

  const Case& own = GetParam();
  RowList rows;
};

TEST_P(JointDensity, SumsToOneAndItsDrawsFollowIt) {
  const Model model = fit(source(), csv());
  const auto [grid, measures] = grid_of(own);
  const std::vector<double> scores = scores_of(model.factors[1], grid, 1);
  const auto expectation = [&](const auto& function) {
    double sum = 0;
    for (std::size_t i = 0; i < grid.size(); ++i) sum += measures[i] * std::exp(scores[i]) * function(grid[i]);
    return sum;
  };
  EXPECT_NEAR(expectation([](const Row&) { return 1.0; }), 1, 1e-6);

  // The characteristic function at a few points, within five standard errors.
  const RowList draws = draws_of(model.factors[1], Row(own.width, missing_number), 1);
  for (int seed = 0; seed < 8; ++seed) {
    Random random(2, seed);
    Row frequencies(own.width);
    for (double& frequency : frequencies) frequency = (own.space == Space::shares ? 20 : 2) * (random.uniform() - 0.5);
    const auto wave = [&](const Row& row) {
      return std::cos(std::inner_product(row.begin(), row.end(), frequencies.begin(), 1.0 * seed));
    };
    const double mean = expectation(wave);
    const double variance = expectation([&](const Row& row) { return std::pow(wave(row) - mean, 2); });
    double drawn = 0;
    for (const Row& draw : draws) drawn += wave(draw) / std::ssize(draws);
    EXPECT_NEAR(drawn, mean, 5 * std::sqrt(variance / std::ssize(draws)));
  }
}

TEST_P(JointDensity, AWeightEqualsRepeatedRows) {
  EXPECT_THAT(score(fit(source() + "weight w", csv(true)), csv()), near(score(fit(source(), csv()), csv()), 1e-5));
}

TEST_P(JointDensity, ASavedModelScoresTheSame) {
  const Model model = fit(source(), csv());
  Engine::save(model, folder / "m.json");
  EXPECT_EQ(score(engine.load(folder / "m.json"), csv()), score(model, csv()));
}

TEST_P(JointDensity, PartsEqualTheWhole) {
  const Model model = fit(source(), csv());
  const Factor& factor = model.factors[1];
  const std::vector<double> whole = scores_after(factor, *gather(factor, 0, 120));
  const auto merged = gather(factor, 0, 40);
  merged->merge(*gather(factor, 40, 120));
  EXPECT_THAT(scores_after(factor, *merged), near(whole, 1e-9));

  if (own.name.starts_with("mvstudent")) return;
  Renumbering swap{.levels = {1, 0}};
  for (const ColumnInfo& column : factor.layout.columns) {
    std::vector<int>& same = swap.outcomes.emplace_back(column.levels.size());
    std::iota(same.begin(), same.end(), 0);
  }
  const auto resumed = gather(factor, 40, 120);
  dynamic_cast<Resumable&>(*resumed).resume(dynamic_cast<Resumable&>(*gather(factor, 0, 40, true)).save(), swap);
  EXPECT_THAT(scores_after(factor, *resumed), near(whole, 1e-9));
  EXPECT_THROW(dynamic_cast<Resumable&>(*resumed).resume({}, swap), Error);
}

TEST_P(JointDensity, AGapIsSummedOutAndDrawnGivenTheRest) {
  const Model model = fit(source(), csv());
  const Factor& factor = model.factors[1];
  EXPECT_NEAR(scores_of(factor, {Row(own.width, missing_number)}, 1)[0], 0, 1e-12);
  if (own.space != Space::levels && own.space != Space::numbers) return;

  Row given = rows[9];
  RowList line;
  const auto axis = axis_of(own);
  for (const auto& [x, measure] : axis) line.emplace_back(given)[0] = x;
  given[0] = missing_number;
  const double marginal = scores_of(factor, {given}, 1)[0];
  const std::vector<double> scores = scores_of(factor, line, 1);
  std::array<double, 3> powers{};
  for (std::size_t i = 0; i < axis.size(); ++i) {
    for (int k = 0; k < 3; ++k)
      powers[k] += axis[i].second * std::exp(scores[i] - marginal) * std::pow(axis[i].first, k);
  }
  const double variance = powers[2] - powers[1] * powers[1];
  EXPECT_NEAR(powers[0], 1, 1e-6);

  const RowList draws = draws_of(factor, given, 1);
  double mean = 0;
  double inside = 0;
  for (const Row& draw : draws) {
    ASSERT_TRUE(std::equal(draw.begin() + 1, draw.end(), given.begin() + 1));
    mean += draw[0] / std::ssize(draws);
    inside += draw[0] > 0 && draw[0] <= 2 ? 1.0 / std::ssize(draws) : 0;
  }
  EXPECT_NEAR(mean, powers[1], 5 * std::sqrt(variance / std::ssize(draws)));
  if (own.space == Space::levels) return;
  const Answers answers(factor, given, 0, 0, 2, 1);
  EXPECT_NEAR(answers.mean, powers[1], 1e-5);
  EXPECT_NEAR(answers.variance, variance, 1e-4);
  EXPECT_NEAR(answers.probability, inside, 5 * std::sqrt(0.25 / std::ssize(draws)));
}

TEST_P(JointDensity, LevelsWithOneRowOrNoneAreRepaired) {
  rows.resize(61);
  std::string text = csv();
  text[text.rfind('\n', text.size() - 2) + 1] = '2';
  const Model model = fit("category(g, levels = [0, 1, 2, 3])" + source().substr(1, source().find('|')) +
                              " category(g, levels = [0, 1, 2, 3]) ~ " + own.density,
                          text);
  ASSERT_EQ(model.factors[1].layout.levels, 4);
  EXPECT_EQ(model.record.termination, Termination::converged);
  for (const int level : {2, 3}) EXPECT_TRUE(std::isfinite(scores_of(model.factors[1], {rows.back()}, level)[0]));
}

INSTANTIATE_TEST_SUITE_P(All, JointDensity, ::testing::ValuesIn(cases),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace gdm::test
