#pragma once

// Estimation for a density of one number, with the repairs for levels that have no estimate.

#include <gdm/scalar/start.hpp>

namespace gdm::scalar {

template <class D>
class ScalarStatistics final : public Statistics {
 public:
  ScalarStatistics(const Layout& layout, const Values& values, bool first_pass)
      : closed_form_(has_closed_form(values)),
        summaries_(layout.levels),
        sketches_(closed_form_ || !first_pass ? 0 : layout.levels) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) {
      if (!HasStatistics<D> && D::support == real && sketches_.empty()) {
        summaries_[group.level].x.add(block.columns[0], group);
      } else {
        add(group.level, PresentCells(block.columns[0], group, D::support));
      }
    }
  }

  void merge(Statistics& later) override {
    const auto& other = static_cast<ScalarStatistics&>(later);
    for (std::size_t level = 0; level < summaries_.size(); ++level) merge(summaries_[level], other.summaries_[level]);
    for (std::size_t level = 0; level < sketches_.size(); ++level) sketches_[level].merge(other.sketches_[level]);
  }

  void estimate(Values& values, Estimate& result) override {
    Level all;
    for (const Level& summary : summaries_) merge(all, summary);
    if (all.x.weight() <= 0) {
      result.findings.insert({.what = Finding::What::empty_column, .column = 0});
      return;
    }
    if (!std::isfinite(all.x.variance())) throw ArgumentError({}, "its numbers are too large to square", "rescale it");
    fill_empty_levels(all, values, result);
    if (closed_form_) solve(values);
    if (!repair_levels_without_spread(all.x, values, result)) {
      result.findings = {{.what = Finding::What::constant_column, .column = 0}};
    } else if (!closed_form_) {
      result.status = Estimate::Status::start;
      if (!sketches_.empty()) start(std::sqrt(all.x.variance()), values, result);
    } else if (!result.extra_rows.empty()) {
      solve(values);
    }
  }

 private:
  using Level = SummaryOf<D>;

  static bool has_role(const Values& values, Role role) {
    return std::ranges::any_of(values, [&](const Value& value) { return value.role == role; });
  }

  static bool has_closed_form(const Values& values) {
    if constexpr (EstimatesAllLevels<D>) return D::has_estimate(values);
    return EstimatesOneLevel<D> && !has_role(values, Role::fixed) && !has_role(values, Role::shared);
  }

  static void merge(Level& into, const Level& from) {
    into.x.merge(from.x);
    for (std::size_t s = 0; s < into.statistics.size(); ++s) into.statistics[s].merge(from.statistics[s]);
  }

  [[nodiscard]] int levels() const { return static_cast<int>(summaries_.size()); }

  void add(int level, const PresentCells& cells) {
    Level& summary = summaries_[level];
    summary.x.add(cells.x, cells.weights, cells.size);
    if (!sketches_.empty()) sketches_[level].add(cells);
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
    if constexpr (EstimatesAllLevels<D>) {
      D::estimate(std::span<const Level>(summaries_), values);
    } else if constexpr (EstimatesOneLevel<D>) {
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
      } else if (!contains(D::support, x)) {
        x = step < 0 ? centre * centre / (centre + sd) : 1 - (1 - centre) * (1 - centre) / (1 - centre + sd);
      }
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

  /// Without a closed form to ask, identical rows are taken to lack an estimate if they leave two things to learn.
  [[nodiscard]] bool lacks_estimate(int level, const Values& values, bool any_spread) const {
    if (closed_form_) return !is_valid<D>(point_at<D>(values, level));
    const auto own = std::ranges::count(values, Role::learned, &Value::role);
    const auto shared = std::ranges::count(values, Role::shared, &Value::role);
    const bool own_scale = [&] {
      for (std::size_t p = 0; p < values.size(); ++p) {
        if (values[p].role == Role::learned && D::parameters[p].domain != real) return true;
      }
      return false;
    }();
    return summaries_[level].x.variance() == 0 && own + shared > 1 && (own_scale || !any_spread);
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
    const bool pooled = !any_spread && has_role(values, Role::shared);
    for (int level = 0; level < levels(); ++level) {
      const Finding finding{.what = Finding::What::no_spread, .column = 0, .level = level};
      if (!pooled && !lacks_estimate(level, values, any_spread) && !result.findings.contains(finding)) continue;
      if (all.variance() == 0) return false;
      result.findings.insert(finding);
      add_extra_rows(level, summaries_[level].x.mean(), all.variance(), pooled ? 1.0 / levels() : 1, result);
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

  bool closed_form_;
  std::vector<Level> summaries_;
  std::vector<Sketch> sketches_;  // only while a start is wanted
};

}  // namespace gdm::scalar
