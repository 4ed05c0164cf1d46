#pragma once

// Estimation for a density of one number, with the repairs for levels that have no estimate.

#include <charconv>
#include <gdm/scalar/maximise.hpp>
#include <gdm/scalar/start.hpp>

namespace gdm::scalar {

template <class D>
class ScalarStatistics final : public Statistics, public Resumable {
 public:
  ScalarStatistics(const Layout& layout, const Values& values, bool first_pass)
      : route_(route_for(values)),
        bounds_(fixed_bounds(values)),
        summaries_(layout.levels),
        rows_(route_ == Route::rows ? layout.levels : 0),
        sketches_(route_ != Route::optimiser || !first_pass ? 0 : layout.levels) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) {
      if (!HasStatistics<D> && !HasBounds<D> && D::support == real && sketches_.empty() && rows_.empty()) {
        summaries_[group.level].x.add(block.columns[0], group);
      } else {
        add(group.level, PresentCells(block.columns[0], group, D::support));
      }
    }
  }

  void merge(Statistics& later) override {
    auto& other = static_cast<ScalarStatistics&>(later);
    for (std::size_t level = 0; level < summaries_.size(); ++level) summaries_[level].merge(other.summaries_[level]);
    for (std::size_t level = 0; level < rows_.size(); ++level) rows_[level].merge(std::move(other.rows_[level]));
    for (std::size_t level = 0; level < sketches_.size(); ++level) sketches_[level].merge(other.sketches_[level]);
  }

  void estimate(Values& values, Estimate& result) override {
    const Level all = all_levels();
    if (all.x.weight() <= 0) {
      result.findings.insert({.what = Finding::What::empty_column, .column = 0});
      return;
    }
    if (!std::isfinite(all.x.variance())) throw ArgumentError({}, "its numbers are too large to square", "rescale it");
    check_bounds(all);
    fill_empty_levels(all, values, result);
    if (route_ == Route::formula || route_ == Route::rows) solve(values);
    if (!repair_levels_without_spread(all.x, values, result)) {
      result.findings = {{.what = Finding::What::constant_column, .column = 0}};
    } else if (route_ == Route::optimiser) {
      result.status = Estimate::Status::start;
      if (!sketches_.empty()) start(std::sqrt(all.x.variance()), values, result);
    } else if (route_ == Route::newton || !result.extra_rows.empty()) {
      solve(values);
    }
  }

  [[nodiscard]] State save() override {
    if (route_ == Route::rows || route_ == Route::optimiser) return {};
    std::vector<double> numbers;
    for (const Level& summary : summaries_) summary.save(numbers);
    return {{"moments", std::move(numbers)}};
  }

  void resume(const State& saved, const Renumbering& renumbering) override {
    const double* numbers = array_of(saved, "moments", renumbering.levels.size() * Level::saved_size).data();
    for (const int level : renumbering.levels) {
      if (level < 0 || level >= levels()) throw Error("the earlier fit has a level that this one lacks");
      summaries_[level].merge(Level::load(numbers));
      numbers += Level::saved_size;
    }
  }

 private:
  using Level = SummaryOf<D>;

  /// Where the estimate comes from.
  enum class Route : std::uint8_t {
    formula,    // a closed form in the summaries
    newton,     // the maximum of `mean_log_density`
    rows,       // the struct's own work on the rows
    optimiser,  // the engine's, with a pass over the rows for each step
  };

  static Route route_for(const Values& values) {
    if constexpr (EstimatesFromRows<D>) return Route::rows;
    if constexpr (EstimatesAllLevels<D>) return D::has_estimate(values) ? Route::formula : Route::optimiser;
    if constexpr (HasMeanLogDensity<D>) return Route::newton;
    const bool one_role = std::ranges::count(values, values[0].role, &Value::role) == std::ssize(values);
    return EstimatesOneLevel<D> && one_role ? Route::formula : Route::optimiser;
  }

  /// What the fixed values alone allow.
  static Bounds fixed_bounds([[maybe_unused]] const Values& values) {
    if constexpr (HasBounds<D>) {
      Point<D> at{};
      for (std::size_t p = 0; p < at.size(); ++p)
        at[p] = values[p].role == Role::fixed ? values[p].numbers[0] : missing_number;
      const Bounds bounds = std::apply(D::bounds, at);
      return {.lower = std::fmax(bounds.lower, -infinity), .upper = std::fmin(bounds.upper, infinity)};
    }
    return {.lower = -infinity, .upper = infinity};
  }

  void check_bounds(const Level& all) const {
    const bool below = all.lowest < bounds_.lower;
    if (!HasBounds<D> || !(below || all.highest > bounds_.upper)) return;
    const auto text = [](double x) {
      std::array<char, 32> digits{};
      return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), x).ptr);
    };
    throw ArgumentError({},
                        text(below ? all.lowest : all.highest) + " is outside the support of '" + D::name +
                            "', which the model " +
                            (below ? "starts at " + text(bounds_.lower) : "ends at " + text(bounds_.upper)),
                        "correct the cell, or change the fixed value");
  }

  [[nodiscard]] Level all_levels() const {
    Level all;
    for (const Level& summary : summaries_) all.merge(summary);
    return all;
  }

  [[nodiscard]] int levels() const { return static_cast<int>(summaries_.size()); }

  void add(int level, const PresentCells& cells) {
    Level& summary = summaries_[level];
    summary.x.add(cells.x, cells.weights, cells.size);
    if (!sketches_.empty()) sketches_[level].add(cells);
    if (!rows_.empty()) rows_[level].add(cells);
    if constexpr (HasBounds<D>) summary.add_extremes(cells);
    if constexpr (HasStatistics<D>) {
      constexpr std::size_t count = statistic_count<D>();
      std::array<std::array<double, block_stride>, count> columns;
      for (int i = 0; i < cells.size; ++i) {
        const auto statistics = D::statistics(cells.x[i]);
        for (std::size_t s = 0; s < count; ++s) columns[s][i] = statistics[s];
      }
      for (std::size_t s = 0; s < count; ++s) summary.statistics[s].add(columns[s].data(), cells.weights, cells.size);
    }
  }

  void solve(Values& values) const {
    if constexpr (EstimatesFromRows<D>) {
      D::estimate(std::span<const KeptRows>(rows_), values);
    } else if constexpr (EstimatesAllLevels<D>) {
      D::estimate(std::span<const Level>(summaries_), values);
    } else if constexpr (HasMeanLogDensity<D>) {
      maximise<D>(summaries_, all_levels(), values);
    } else if constexpr (EstimatesOneLevel<D>) {
      if (values[0].role == Role::shared) return set_point<D>(values, 0, D::estimate(all_levels()));
      for (int level = 0; level < levels(); ++level) set_point<D>(values, level, D::estimate(summaries_[level]));
    }
  }

  /// Adds `weight` as two rows about `centre` that have the variance `variance`, bent to stay inside the support.
  void add_extra_rows(int level, double centre, double variance, double weight, Estimate& result) {
    const double sd = std::sqrt(variance);
    for (const double step : {-sd, sd}) {
      double x = centre + step;
      if (D::support == count) {
        x = std::max(0.0, step < 0 ? std::floor(x) : std::ceil(x));
      } else if (D::support == nonnegative && centre == 0) {
        x = sd;
      } else if (!contains(D::support, x)) {
        x = step < 0 ? centre * centre / (centre + sd) : 1 - (1 - centre) * (1 - centre) / (1 - centre + sd);
      }
      x = std::clamp(x, bounds_.lower, bounds_.upper);
      const double half = weight / 2;
      result.extra_rows.push_back({.level = level, .x = x, .weight = half});
      add(level, PresentCells({.numbers = &x}, {.size = 1, .weights = &half}));
    }
  }

  /// The weight is too small to move a shared parameter.
  void fill_empty_levels(const Level& all, const Values& values, Estimate& result) {
    const double weight = has_role(values, Role::shared) ? 1e-12 * all.x.weight() : 1;
    for (int level = 0; level < levels(); ++level) {
      if (summaries_[level].x.weight() > 0) continue;
      result.findings.insert({.what = Finding::What::no_rows, .column = 0, .level = level});
      add_extra_rows(level, all.x.mean(), all.x.variance(), weight, result);
    }
  }

  /// Without a closed form to ask, identical rows lack an estimate if the density is free to close in on them: it has
  /// two parameters to learn from such rows alone, or one scale about a centre that is, or can be, where they are.
  [[nodiscard]] bool lacks_estimate(int level, const Values& values, bool any_spread) const {
    if (route_ == Route::formula || route_ == Route::rows) return !is_valid<D>(point_at<D>(values, level));
    const Moments& x = summaries_[level].x;
    if (x.variance() > 0) return false;
    const auto own = std::ranges::count(values, Role::learned, &Value::role);
    const auto shared = std::ranges::count(values, Role::shared, &Value::role);
    bool own_scale = false;
    bool centred = D::support != real && x.mean() == 0;
    for (std::size_t p = 0; p < values.size(); ++p) {
      if (D::parameters[p].domain != real) {
        own_scale = own_scale || values[p].role == Role::learned;
      } else {
        centred = centred || values[p].role != Role::fixed || values[p].numbers[0] == x.mean();
      }
    }
    return (own_scale && (centred || own > 1)) || (!any_spread && own + shared > 1);
  }

  /// Returns false if a repair is needed but the whole column has no variance to give.
  bool repair_levels_without_spread(const Moments& all, const Values& values, Estimate& result) {
    const auto has_spread = [&](int level) {
      return summaries_[level].x.variance() > 0 &&
             !result.findings.contains({.what = Finding::What::no_rows, .column = 0, .level = level});
    };
    bool any_spread = false;
    for (int level = 0; level < levels(); ++level) any_spread = any_spread || has_spread(level);
    // Levels that share their spread share the one extra row too.
    const bool pooled = !any_spread && has_role(values, Role::shared) && parameter_count<D> > 1 && D::support != count;
    for (int level = 0; level < levels(); ++level) {
      const Finding finding{.what = Finding::What::no_spread, .column = 0, .level = level};
      if (!pooled && !lacks_estimate(level, values, any_spread) && !result.findings.contains(finding)) continue;
      if (all.variance() == 0) return false;
      result.findings.insert(finding);
      // Heavy tails would ignore one far row, so there the same sum of squares comes from enough rows to outweigh the
      // ties.
      const Moments own = summaries_[level].x;
      const double share = pooled ? 1.0 / levels() : 1;
      const double weight = HasHeavyTails<D> && own.variance() == 0 ? std::max(share, 3 * own.weight()) : share;
      add_extra_rows(level, own.mean(), all.variance() * (share / weight), weight, result);
    }
    return true;
  }

  void start(double sd, Values& values, Estimate& result) const {
    Sketch all;
    for (const Sketch& sketch : sketches_) all.merge(sketch);
    result.scale = spread_of(all.sorted(), sd);
    set_point<D>(values, 0, find_start<D>(all, sd, values, point_at<D>(values, 0)));
    Values held = values;  // shared parameters keep the start that all levels gave them
    for (Value& value : held) value.role = value.role == Role::shared ? Role::fixed : value.role;
    for (int level = 0; level < levels(); ++level) {
      const double own_sd = std::sqrt(summaries_[level].x.variance());
      set_point<D>(values, level, find_start<D>(sketches_[level], own_sd, held, point_at<D>(held, level)));
    }
  }

  Route route_;
  Bounds bounds_;
  std::vector<Level> summaries_;
  std::vector<KeptRows> rows_;
  std::vector<Sketch> sketches_;  // only while a start is wanted
};

}  // namespace gdm::scalar
