#include <boost/random/normal_distribution.hpp>
#include <deque>
#include <gdm/plugin.hpp>

#include "../running_sums.hpp"
#include "kernel_sum.hpp"

namespace gdm::plugins {
namespace {

class Kernels final : public Distribution {
 public:
  Kernels(const Layout& layout, const Values& values) {
    std::vector<Points> points = read_points(values[1].numbers, layout.levels);
    for (int level = 0; level < layout.levels; ++level) {
      if (points[level].empty()) refuse_points();
      const KernelSum& own = levels_.emplace_back(std::move(points[level]), values[0].at(level)[0]);
      if (!std::isfinite(own.running_weights().back())) refuse_points();
    }
  }

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const double x = block.columns[0].numbers[group.row(i)];
        if (!std::isnan(x)) scores[group.slot][group.row(i)] += levels_[group.level].log_density(x);
      }
    }
  }

  bool probability(const Block& /*block*/, int /*column*/, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        out[group.slot][row] = levels_[group.level].probability(lower[row], upper[row]);
      }
    }
    return true;
  }

  bool moments(const Block& /*block*/, int /*column*/, Groups groups, Panel means, Panel variances) const override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        means[group.slot][group.row(i)] = levels_[group.level].mean();
        variances[group.slot][group.row(i)] = levels_[group.level].variance();
      }
    }
    return true;
  }

  bool sample(const Block& /*block*/, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    boost::random::normal_distribution<double> normal;
    for (const Group& group : groups) {
      const KernelSum& own = levels_[group.level];
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (!std::isnan(columns[0].numbers[row])) continue;
        const Point& point = own.points()[draw_index(own.running_weights(), by_row[row])];
        columns[0].numbers[row] = point.x + own.bandwidth() * normal(by_row[row]);
      }
    }
    return true;
  }

 private:
  std::deque<KernelSum> levels_;  // which cannot be moved
};

/// The first point at which the running weight reaches `weight`.
double point_at(const Points& points, double weight) {
  for (const Point& point : points) {
    weight -= point.weight;
    if (weight <= 0) return point.x;
  }
  return points.back().x;
}

/// Silverman's rule: 0.9 min(sd, interquartile range / 1.34) n^(-1/5). Where the quartiles are equal it takes the sd.
double rule_of_thumb(const Points& points, double weight, double variance) {
  const double range = point_at(points, 0.75 * weight) - point_at(points, 0.25 * weight);
  return 0.9 * std::min(std::sqrt(variance), range > 0 ? range / 1.34 : infinity) * std::pow(weight, -0.2);
}

class KeptPoints final : public Statistics, public Resumable {
 public:
  explicit KeptPoints(const Layout& layout) : levels_(layout.levels) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const Point point{.x = block.columns[0].numbers[group.row(i)], .weight = group.weight(group.row(i))};
        if (!std::isnan(point.x) && point.weight > 0) levels_[group.level].push_back(point);
      }
    }
  }

  void merge(Statistics& later) override {
    for (std::size_t level = 0; level < levels_.size(); ++level)
      extend(levels_[level], static_cast<KeptPoints&>(later).levels_[level]);
  }

  [[nodiscard]] State save() override {
    State state;
    for (Points& points : levels_) {
      tidy(points);
      append_points(points, state["points"]);
    }
    return state;
  }

  void resume(const State& saved, const Renumbering& renumbering) override {
    if (!saved.contains("points")) refuse_points();
    const std::vector<Points> earlier = read_points(saved.at("points"), renumbering.levels.size());
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      const int level = renumbering.levels[i];
      if (level < 0 || level >= std::ssize(levels_)) refuse_points();
      extend(levels_[level], earlier[i]);
    }
  }

  void estimate(Values& values, Estimate& result) override {
    using enum Finding::What;
    Moments overall;
    for (Points& points : levels_) {
      tidy(points);
      overall.merge(moments_of(points));
    }
    Value& bandwidth = values[0];
    if (!std::isfinite(overall.variance()))
      throw ArgumentError({}, "its numbers are too large to square", "rescale them");
    if (overall.weight() == 0 || (overall.variance() == 0 && bandwidth.role != Role::fixed)) {
      result.findings.insert({.what = overall.weight() == 0 ? empty_column : constant_column, .column = 0});
      return;
    }
    const Points pooled = std::ranges::any_of(levels_, &Points::empty) ? all_points() : Points();
    values[1].numbers.clear();
    double mean_bandwidth = 0;
    for (int level = 0; level < std::ssize(levels_); ++level) {
      const bool has_rows = !levels_[level].empty();
      if (!has_rows) result.findings.insert({.what = no_rows, .column = 0, .level = level});
      const Points& points = has_rows ? levels_[level] : pooled;
      append_points(points, values[1].numbers);
      if (bandwidth.role == Role::fixed) continue;
      const Moments own = moments_of(points);
      if (own.variance() == 0) result.findings.insert({.what = no_spread, .column = 0, .level = level});
      const double variance = own.variance() > 0 ? own.variance() : overall.variance() / (own.weight() + 1);
      const double width = bandwidth.at(level)[0] = rule_of_thumb(points, own.weight(), variance);
      if (has_rows) mean_bandwidth += own.weight() / overall.weight() * width;
    }
    if (bandwidth.role == Role::shared) bandwidth.numbers[0] = mean_bandwidth;
  }

 private:
  static void extend(Points& points, const Points& more) { points.insert(points.end(), more.begin(), more.end()); }

  [[nodiscard]] Points all_points() const {
    Points all;
    for (const Points& points : levels_) extend(all, points);
    tidy(all);
    return all;
  }

  std::vector<Points> levels_;
};

class KernelDensity final : public Density, public Estimating {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "kde",
            .summary = "a number of any shape: a normal kernel on each training value",
            .parameters = {{"bandwidth", positive}, {"points", real, Shape::opaque}}};
  }

  [[nodiscard]] Domain support() const override { return real; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<Kernels>(layout, values);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& /*values*/,
                                                       const Distribution* /*current*/) const override {
    return std::make_unique<KeptPoints>(layout);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::KernelDensity)
