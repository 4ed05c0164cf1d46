#include <gdm/plugin.hpp>

#include "../mvnormal/prior.hpp"
#include "../mvnormal/statistics.hpp"
#include "student.hpp"
#include "tails.hpp"

namespace gdm::plugins {
namespace {

constexpr double first_df = 8;
constexpr double lowest_df = 0.5;
constexpr double highest_df = 1e4;

/// The first two derivatives of the log-likelihood by df.
struct DfCurve {
  void add(const Distances& distances, const Group& group, double df, StudentTails& tails) {
    double trigammas = 0;  // at (df + present) / 2, less at df / 2
    for (int i = 0, present = 0; i < group.size; ++i) {
      const double weight = group.weight(group.row(i));
      const double d = distances.squares[i];
      if (weight == 0 || d == infinity) continue;
      if (std::exchange(present, distances.present[i]) != distances.present[i])
        trigammas = trigamma((df + present) / 2) - trigamma(df / 2);
      const double excess = (d - present) / (df + d);
      rows += weight;
      slope += weight * tails.by_df(df, present, d);
      bend += weight * (trigammas / 2 + (d / df - excess) / (df + d)) / 2;
    }
  }

  /// One bounded step of Newton's method on log df.
  [[nodiscard]] double improve(double df) const {
    if (std::abs(slope) <= 1e-13 * rows) return df;  // all rounding, as where a single row lies at the location
    const double step = slope / std::max(-(df * bend + slope), 2 * std::abs(slope));
    return std::clamp(df * std::exp(step), lowest_df, highest_df);
  }

  double rows = 0;
  double slope = 0;
  double bend = 0;
};

/// The range of the distances from the location of a column's cells within a thousand scales of it. If they are all
/// equal, the scale is collapsing onto them and the likelihood has no maximum.
struct Core {
  void merge(const Core& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }

  double lowest = infinity;
  double highest = -infinity;
};

/// One step of ECME. The location and the scale are those of a normal over rows weighted by (df + k) / (df + d).
/// The scatter is divided by the sum of those weights and not by the rows, which has the same fixed point and reaches
/// it sooner. The first pass fits a plain normal.
class StudentStatistics final : public Statistics {
 public:
  StudentStatistics(const Layout& layout, const Values& values, const Student* current)
      : values_(values),
        current_(current),
        columns_(layout.columns.size()),
        normal_(layout, values, current != nullptr ? &current->normal() : nullptr),
        curves_(values[2].numbers.size()),
        overall_(columns_),
        weights_(values[1].numbers.size() / values[1].size),
        cores_(weights_.size() * columns_) {}

  void add(const Block& block, Groups groups) override {
    if (current_ == nullptr) {
      normal_.add(block, groups);
      return;
    }
    std::array<double, block_rows> precisions;
    StudentTails tails(columns_);
    for (const Group& group : groups) {
      const Distances distances = current_->normal().distances(block, group);
      const double df = current_->df(group.level);
      for (int i = 0; i < group.size; ++i)
        precisions[group.row(i)] = row_precision(df, distances.present[i], distances.squares[i]);
      normal_.add_with_precisions(block, group, precisions.data());
      if (values_[2].role != Role::fixed) curves_[values_[2].offset(group.level)].add(distances, group, df, tails);
      if (values_[1].role != Role::fixed) add_to_cores(block, group);
    }
  }

  void merge(Statistics& later) override {
    auto& other = static_cast<StudentStatistics&>(later);
    normal_.merge(other.normal_);
    for (std::size_t i = 0; i < curves_.size(); ++i) {
      curves_[i].rows += other.curves_[i].rows;
      curves_[i].slope += other.curves_[i].slope;
      curves_[i].bend += other.curves_[i].bend;
    }
    for (std::size_t j = 0; j < columns_; ++j) overall_[j].merge(other.overall_[j]);
    for (std::size_t i = 0; i < cores_.size(); ++i) cores_[i].merge(other.cores_[i]);
    std::ranges::transform(weights_, other.weights_, weights_.begin(), std::plus());
  }

  void estimate(Values& values, Estimate& result) override {
    normal_.estimate(values, result);
    result.status = Estimate::Status::iterate;
    for (std::size_t i = 0; i < curves_.size() && values[2].role != Role::fixed; ++i) {
      values[2].numbers[i] = current_ != nullptr ? curves_[i].improve(values[2].numbers[i]) : first_df;
    }
    if (current_ != nullptr && values[1].role != Role::fixed) repair_collapses(values[1], result);
  }

 private:
  void add_to_cores(const Block& block, const Group& group) {
    const int own = values_[1].role == Role::learned ? group.level : 0;
    for (int i = 0; i < group.size; ++i) weights_[own] += group.weight(group.row(i));
    for (const int j : current_->normal().kept()) {
      overall_[j].add(block.columns[j], group);
      const double location = values_[0].at(group.level)[j];
      const double reach = 1e3 * std::sqrt(values_[1].at(group.level)[j * (columns_ + 1)]);
      Core& core = cores_[own * columns_ + j];
      // A shared scale is held up by the spread within any level, so each level is measured from its own location.
      for (int i = 0; i < group.size && !(core.lowest < core.highest); ++i) {
        const double distance = std::abs(block.columns[j].numbers[group.row(i)] - location);
        if (distance < reach && group.weight(group.row(i)) > 1e-9)
          core.merge({.lowest = distance, .highest = distance});
      }
    }
  }

  void repair_collapses(Value& scale, Estimate& result) const {
    for (int own = 0; own < std::ssize(weights_); ++own) {
      for (const int j : current_->normal().kept()) {
        const Finding flat{
            .what = Finding::What::no_spread, .column = j, .level = scale.role == Role::learned ? own : Finding::all};
        double& variance = scale.at(own)[j * (columns_ + 1)];
        const double extra = overall_[j].variance() / (weights_[own] + 1);
        const Core& core = cores_[own * columns_ + j];
        if (variance < 1e-3 * extra && core.highest - core.lowest <= 0) result.findings.insert(flat);
        if (variance > 0 && result.findings.contains(flat)) variance += extra;
      }
    }
  }

  const Values& values_;
  const Student* current_;
  std::size_t columns_;
  GaussianStatistics normal_;
  std::vector<DfCurve> curves_;   // for each df
  std::vector<Moments> overall_;  // for each column
  std::vector<double> weights_;   // for each scale
  std::vector<Core> cores_;       // for each scale and column
};

class MultivariateStudent final : public Density, public Estimating, public Sloped, public Prior {
 public:
  [[nodiscard]] Description describe() const override {
    return {
        .name = "mvstudent",
        .summary = "correlated numbers with heavy tails",
        .parameters = {{"location", real, Shape::per_column}, {"scale", covariance, Shape::square}, {"df", positive}}};
  }

  [[nodiscard]] Domain support() const override { return real; }
  [[nodiscard]] bool joint() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<Student>(layout, values);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* current) const override {
    require_few_columns(layout, "mvstudent", "student");
    return std::make_unique<StudentStatistics>(layout, values, static_cast<const Student*>(current));
  }

  void add_slopes(const Distribution& bound, const Values& values, const Block& block, Groups groups,
                  Values& slopes) const override {
    static_cast<const Student&>(bound).add_slopes(block, groups, values, slopes);
  }

  [[nodiscard]] double log_prior(const Values& parameters, std::span<const double> x, std::size_t size,
                                 Slopes out) const override {
    const double df = parameters[2].numbers[0];
    if (!contains(positive, df)) return -infinity;
    const auto k = static_cast<int>(size);
    StudentTails tails(size);
    return elliptical_prior(parameters, x, size, out, [&](double d) {
      if (parameters[2].role != Role::fixed) out.parameters[2].numbers[0] += tails.by_df(df, k, d);
      const double first = -row_precision(df, k, d) / 2;
      return Falloff{.value = tails.log_ratio(df, k, d), .first = first, .second = -first / (df + d)};
    });
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::MultivariateStudent)
