// The checks of a density of a category or a vector, by sums over a grid.

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "kit/checks.hpp"
#include "kit/specimen.hpp"

namespace gdm::kit {
namespace {

using Space = Specimen::Space;

constexpr int draw_count = 25600;
constexpr double coarse = 0.83;
constexpr auto wrong_draws =
    "sample reads a parameter otherwise than score does, or ignores the cells that are present";

double sum_of(const Numbers& numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

/// The grid, with each measure times the density there.
Specimen::Grid weighed(Specimen::Grid grid, const Probe& probe, double log_divisor = 0) {
  const Numbers scores = probe.scores(grid.rows);
  for (std::size_t i = 0; i < scores.size(); ++i) grid.measures[i] *= std::exp(scores[i] - log_divisor);
  return grid;
}

/// Two grids agree closely on a smooth density. On any other, neither can be trusted to many digits.
double grid_error(const Specimen::Grid& fine, const Specimen::Grid& rough) {
  return std::fmin(0.05, 1e-6 + 1000 * std::abs(sum_of(fine.measures) - sum_of(rough.measures)));
}

/// Hoeffding's bound for a function between -1 and 1, which right draws pass all but once in 1e9 seeds.
void check_waves(const Specimen::Grid& grid, const RowList& draws, double reach, double error, const std::string& at) {
  for (int seed = 0; seed < 8; ++seed) {
    Random random(2, seed);
    Row frequencies(grid.rows[0].size());
    for (double& frequency : frequencies) frequency = reach * (random.uniform() - 0.5);
    const auto wave = [&](const Row& row) {
      return std::cos(std::inner_product(row.begin(), row.end(), frequencies.begin(), 1.0 * seed));
    };
    double expected = 0;
    for (std::size_t i = 0; i < grid.rows.size(); ++i) expected += grid.measures[i] * wave(grid.rows[i]);
    double found = 0;
    for (const Row& draw : draws) found += wave(draw) / draw_count;
    expect_near(
        found, expected, error + std::sqrt(2 * std::log(2e9) / draw_count),
        {.what = fmt::format("the mean of cos({} + ({:.3g}) . x) over draws", seed, fmt::join(frequencies, ", ")),
         .at = at,
         .slip = wrong_draws});
  }
}

/// The reason that a density gives, if it draws rows but will not score them.
std::optional<std::string> refusal_to_score(const Factor& factor, const Row& row) {
  const Probe probe{.layout = factor.layout, .distribution = factor.distribution};
  try {
    (void)probe.score(row);
  } catch (const Error& error) {
    if (!probe.draws(Row(row.size(), missing_number), 1, 0).empty()) return error.what();
  }
  return std::nullopt;
}

class Fitted {
 public:
  Fitted(const Specimen& specimen, const Factor& factor, std::string at)
      : specimen_(specimen),
        factor_(factor),
        at_(std::move(at)),
        probe_{.layout = factor.layout, .distribution = factor.distribution, .level = 1},
        gaps_(specimen.width, missing_number) {}

  void check_mass() {
    grid_ = weighed(specimen_.grid(1), probe_);
    constexpr auto slip = "score lacks its normalising term";
    if (specimen_.space == Space::counts && sum_of(grid_.measures) > 2 && specimen_.width > 1)
      return check_totals(slip);
    error_ = grid_error(grid_, weighed(specimen_.grid(coarse), probe_));
    expect_near(sum_of(grid_.measures), 1, error_, {.what = "the total mass", .at = at_, .slip = slip});
  }

  void check_draws() {
    const RowList draws = probe_.draws(gaps_, draw_count, 7);
    if (draws.empty()) throw Skip{"the density has no sample"};
    if (given_total_) {
      std::map<double, double> shares;
      for (const Row& draw : draws) shares[sum_of(draw)] += 1.0 / draw_count;
      for (std::size_t i = 0; i < grid_.rows.size(); ++i) grid_.measures[i] *= shares[sum_of(grid_.rows[i])];
    }
    check_waves(grid_, draws, reach(), error_, at_);
  }

  /// The first cell of `row` is left out.
  void check_gap(const Row& row) const {
    constexpr auto slip = "score must integrate out the cells that are missing";
    expect_near(probe_.score(gaps_), 0, 1e-12, {.what = "the score of a row of gaps", .at = at_, .slip = slip});
    if (specimen_.space == Space::shares || specimen_.space == Space::counts || !specimen_.words.empty()) return;
    Row given = row;
    given[0] = missing_number;
    const std::string at = fmt::format("{}, for the row ({:.4g})", at_, fmt::join(given, ", "));
    const auto line_at = [&](double fineness) {
      Specimen::Grid line = specimen_.axis(fineness);
      for (Row& each : line.rows) each.insert(each.end(), given.begin() + 1, given.end());
      return weighed(line, probe_, probe_.score(given));
    };
    const Specimen::Grid line = line_at(1);
    const double error = grid_error(line, line_at(coarse));
    expect_near(sum_of(line.measures), 1, error,
                {.what = "the mass of the gap, given the rest", .at = at, .slip = slip});
    if (const RowList draws = probe_.draws(given, draw_count, 8); !draws.empty())
      check_waves(line, draws, reach(), error, at);
    if (specimen_.space != Space::levels) check_answers(line, given, error, at);
  }

  void check_slopes(const RowList& rows) const {
    const MadeBlock made(factor_.layout, rows, 1);
    Values slopes = factor_.values;
    for (Value& value : slopes) std::ranges::fill(value.numbers, 0);
    factor_.density().as<Sloped>()->add_slopes(*factor_.distribution, factor_.values, made.block(), made.groups(),
                                               slopes);
    for (std::size_t p = 0; p < slopes.size(); ++p) {
      const Parameter& parameter = factor_.density().description.parameters[p];
      if (slopes[p].role == Role::fixed || parameter.shape == Shape::opaque) continue;
      const Numbers direction = direction_from(parameter.domain, factor_.values[p].at(1));
      const auto moved = [&](double step) {
        Values values = factor_.values;
        for (std::size_t i = 0; i < direction.size(); ++i) values[p].at(1)[i] += step * direction[i];
        return sum_of(
            Probe{.layout = factor_.layout, .distribution = factor_.density()->bind(factor_.layout, values), .level = 1}
                .scores(rows));
      };
      expect_slope(
          std::inner_product(direction.begin(), direction.end(), slopes[p].at(1).begin(), 0.0), moved,
          {.what = fmt::format("the derivative by {} along ({:.3g})", parameter.name, fmt::join(direction, ", ")),
           .at = at_,
           .slip = "add_slopes differentiates by the numbers themselves, each counted as free"});
    }
  }

 private:
  [[nodiscard]] double reach() const {
    return specimen_.space == Space::shares || specimen_.space == Space::fractions ? 20 : 2;
  }

  /// A density of counts may be conditional on their total, as the multinomial is.
  void check_totals(std::string_view slip) {
    given_total_ = true;
    std::map<double, double> masses;
    for (std::size_t i = 0; i < grid_.rows.size(); ++i) masses[sum_of(grid_.rows[i])] += grid_.measures[i];
    for (int total = 0; total < std::ssize(specimen_.axis(1).rows); ++total)
      expect_near(masses[total], 1, error_,
                  {.what = fmt::format("the mass of the rows whose total is {}", total), .at = at_, .slip = slip});
  }

  void check_answers(const Specimen::Grid& line, const Row& given, double error, const std::string& at) const {
    const auto mean_of = [&](const auto& function) {
      double sum = 0;
      for (std::size_t i = 0; i < line.rows.size(); ++i) sum += line.measures[i] * function(line.rows[i][0]);
      return sum;
    };
    const double mean = mean_of([](double x) { return x; });
    const double variance = mean_of([&](double x) { return (x - mean) * (x - mean); });
    constexpr auto slip = "probability and moments are conditional on the cells that are present";
    // What the last node adds to the variance shows whether the grid has missed a heavy tail.
    const bool is_light = line.measures.back() * std::pow(line.rows.back()[0], 2) < 1e-6;
    if (const auto found = probe_.moments(given); found && is_light) {
      expect_near(found->mean, mean, 10 * error, {.what = "the mean", .at = at, .slip = slip});
      expect_near(found->variance, variance, 100 * error, {.what = "the variance", .at = at, .slip = slip});
    }
    const auto median = std::ranges::max_element(line.measures) - line.measures.begin();
    const double x = line.rows[median][0];
    if (const auto found = probe_.probability(-infinity, x, given)) {
      expect_near(*found, mean_of([&](double other) { return other < x    ? 1
                                                             : other == x ? 0.5
                                                                          : 0; }), 2e-3 + error,
                  {.what = fmt::format("P(X <= {:.4g})", x), .at = at, .slip = slip});
    }
  }

  /// One in which the numbers stay inside their domain.
  static Numbers direction_from(Domain domain, std::span<const double> numbers) {
    Numbers direction;
    const auto side = static_cast<std::size_t>(std::lround(std::sqrt(numbers.size())));
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const double share = std::cos(1 + static_cast<double>(domain == covariance ? i / side + i % side : i));
      direction.push_back(domain == real || domain == increasing ? share : share * numbers[i]);
    }
    const double excess = domain == simplex ? sum_of(direction) : 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) direction[i] -= excess * numbers[i];
    return direction;
  }

  const Specimen& specimen_;
  const Factor& factor_;
  std::string at_;
  Probe probe_;
  Row gaps_;
  Specimen::Grid grid_;
  double error_ = 1e-6;
  bool given_total_ = false;
};

}  // namespace

void check_specimen(const Bench& bench, const Specimen& specimen, Verdicts& verdicts) {
  const RowList rows = specimen.rows();
  const Trial trial = specimen.trial(rows);
  std::optional<Model> model;
  const bool is_fitted = verdicts.run("fit", [&] {
    if (const auto objection = bench.objection(trial)) throw Skip{*objection};
    try {
      model = bench.fit(trial);
    } catch (const dsl::Diagnostic& refusal) {
      throw Skip{fmt::format("the density refuses the battery's rows: {}", refusal.what())};
    }
    if (model->factors.back().ignored) throw Error("the density calls a column constant or empty that is neither");
  });
  if (!is_fitted) return;
  const Factor& factor = model->factors.back();
  if (const auto refusal = refusal_to_score(factor, rows[0])) {
    verdicts.run("the rest", [&] { throw Skip{"the density only draws: " + *refusal}; });
    return;
  }
  Fitted fitted(specimen, factor, fmt::format("{}, fitted to {} rows", trial.name(), rows.size()));
  if (verdicts.run("normalisation", [&] { fitted.check_mass(); })) {
    verdicts.run("draws", [&] { fitted.check_draws(); });
    verdicts.run("missing cells", [&] { fitted.check_gap(rows[9]); });
  }
  // Not all the rows of the fit, where every slope is 0.
  if (factor.density().as<Sloped>() != nullptr)
    verdicts.run("derivatives", [&] { fitted.check_slopes({rows.begin(), rows.begin() + 20}); });
  check_learning(bench, trial, rows, verdicts);
}

}  // namespace gdm::kit
