// From the rows of a `normal` or a `lognormal` to the state of its posterior.

#include <array>
#include <gdm/panel_store.hpp>
#include <numeric>

#include "normal_posterior.hpp"

namespace gdm::plugins::exact {
namespace {

/// The spread of the residuals, or failing that of anything in the responses.
double first_scale(std::span<const Reduced> parts) {
  double weight = 0;
  std::array<double, 3> squares{};
  for (const Reduced& part : parts) {
    const Eigen::Index response = part.origin.size() - 1;
    weight += part.weight;
    squares[0] += part.misfit;
    squares[1] += part.rows.col(response).squaredNorm();
    squares[2] += part.weight * part.origin[response] * part.origin[response];
  }
  const auto found = std::ranges::find_if(squares, [](double sum) { return contains(positive, sum); });
  return found != squares.end() ? std::sqrt(*found / weight) : 1;
}

double highest_ratio(const SdIntegral& integral) {
  const auto& [piece, run] =
      *std::ranges::max_element(integral.parts, {}, [](const auto& part) { return std::ranges::max(part.run.logs); });
  return piece.ratio_at(run.at(std::ranges::max_element(run.logs) - run.logs.begin()));
}

class NormalSums final : public FamilySums {
 public:
  explicit NormalSums(const Family& family)
      : family_(family), design_(family), scatters_(design_.regressions), rows_(design_.sds) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) add_group(block, group);
  }

  void merge(FamilySums& later) override {
    auto& other = static_cast<NormalSums&>(later);
    for (std::size_t i = 0; i < scatters_.size(); ++i) scatters_[i].merge(other.scatters_[i]);
    std::ranges::transform(rows_, other.rows_, rows_.begin(), std::plus());
  }

  [[nodiscard]] State finish() override {
    std::vector<Reduced> reduced;
    for (const Scatter& scatter : scatters_) reduced.push_back(scatter.reduce(features() + 1));
    State state = {{"rows", rows_}};
    for (int sd = 0; sd < design_.sds; ++sd) {
      const std::span<const Reduced> parts = design_.sharing(reduced, sd);
      const Solution solution = design_.learns_sd ? solve_near_mode(parts, rows_[sd]) : solve(parts, 1);
      state["scales"].push_back(solution.scale);
      for (const Regression& regression : solution.regressions) regression.save(state);
    }
    return require_finite(std::move(state));
  }

 private:
  struct Solution {
    double scale;
    std::vector<Regression> regressions = {};
  };

  [[nodiscard]] int features() const { return static_cast<int>(design_.priors.size()); }

  /// A known sd goes into the rows' weights, which leaves an sd of 1.
  void add_group(const Block& block, const Group& group) {
    thread_local PanelStore store;
    const Panel columns = store.reserve(features() + 2);
    const int regression = design_.regression_of(group.level);
    std::array<std::uint16_t, block_rows> rows;
    std::array<double, block_rows> weights;
    int size = 0;
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      const double y = block.columns[0].numbers[row];
      if (std::isnan(y) || group.weight(row) == 0) continue;
      const double sd = design_.learns_sd ? 1 : design_.known_sd.at(block, row);
      rows_[design_.sd_of(regression)] += group.weight(row);
      columns[features()][size] = (design_.takes_logs ? std::log(y) : y) - design_.offset.at(block, row);
      weights[size] = group.weight(row) / sd / sd;
      rows[size++] = row;
    }
    design_.gather_features(block, {.size = size, .rows = size == group.size ? group.rows : rows.data()}, columns);
    scatters_[regression].add(columns, features() + 1, weights.data(), size);
  }

  [[nodiscard]] Solution solve(std::span<const Reduced> parts, double scale) const {
    Solution solution{.scale = scale};
    for (const Reduced& part : parts) {
      std::optional<Regression> regression = solve_regression(part, design_.priors, scale, design_.learns_sd);
      if (!regression && !design_.is_linear)
        throw improper(family_, mean_parameter, "there are no rows", "normal(0, 10)");
      if (!regression) {
        throw ArgumentError(family_.parameters[mean_parameter],
                            "the posterior of the weights is improper: the rows do not determine them all",
                            "give them a prior, as in linear(x, weights ~ normal(0, 10), intercept ~ normal(0, 10))");
      }
      solution.regressions.push_back(std::move(*regression));
    }
    return solution;
  }

  /// The regressions are most accurate near their scale, and the priors can put the sd far from the residuals' own.
  [[nodiscard]] Solution solve_near_mode(std::span<const Reduced> parts, double rows) const {
    double scale = first_scale(parts);
    for (int attempts_left = 4;; --attempts_left) {
      Solution solution = solve(parts, scale);
      const SdDensity density({solution.regressions, rows}, family_.priors[sd_parameter], scale);
      const SdIntegral integral = density.integrate([](double /*ratio*/) { return 0; });
      if (!integral.converges || integral.parts.empty()) throw improper_sd(solution, rows, integral);
      const double ratio = highest_ratio(integral);
      if (attempts_left == 0 || std::abs(std::log(ratio)) < 3) return solution;
      scale *= ratio;
    }
  }

  [[nodiscard]] ArgumentError improper_sd(const Solution& solution, double rows, const SdIntegral& integral) const {
    if (integral.converges)
      return improper(family_, sd_parameter, "its prior allows no value above 0", "exponential(1)");
    const SdLikelihood likelihood(solution.regressions, rows);
    const bool fits_exactly = likelihood.log_at(1e-100) > likelihood.log_at(1e-90) + 1;
    return improper(family_, sd_parameter,
                    fits_exactly ? "the mean fits the rows to within rounding" : "there are too few rows",
                    fits_exactly ? "lognormal(0, 1)" : "exponential(1)");
  }

  const Family& family_;
  NormalDesign design_;
  std::vector<Scatter> scatters_;
  std::vector<double> rows_;  // by sd
};

}  // namespace

std::unique_ptr<FamilySums> normal_sums(const Family& family) { return std::make_unique<NormalSums>(family); }

}  // namespace gdm::plugins::exact
