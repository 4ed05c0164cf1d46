#include <gdm/plugin.hpp>
#include <numeric>
#include <optional>

#include "shares.hpp"

namespace gdm::plugins {
namespace {

/// Newton's method, from the function's asymptotes at 0 and at infinity.
double inverse_digamma(double y) {
  double x = y >= -2.22 ? std::exp(y) + 0.5 : -1 / (y - digamma(1));
  for (int step = 0; step < 5; ++step) {
    const auto [value, slope] = lgamma_derivatives(x);
    x -= (value - y) / slope;
  }
  return x;
}

/// Solves digamma(alpha[j]) - digamma(sum alpha) = mean_logs[j], by bisecting the logarithm of the sum.
void solve_for_alpha(std::span<const double> mean_logs, std::span<double> alpha) {
  for (double low = -25, high = 35; high - low > 1e-13;) {
    const double middle = (low + high) / 2;
    const double shift = digamma(std::exp(middle));
    std::ranges::transform(mean_logs, alpha.begin(), [&](double log) { return inverse_digamma(log + shift); });
    (std::accumulate(alpha.begin(), alpha.end(), 0.0) > std::exp(middle) ? low : high) = middle;
  }
}

/// How far the geometric means fall short of summing to 1. It is 0 if all rows are equal, and otherwise about
/// proportional to their variance.
double spread_of(std::span<const double> mean_logs) {
  double sum = 0;
  for (const double log : mean_logs) sum += std::exp(log);
  return -std::log(sum);
}

/// The weight of each level's rows, and the sum of each column's logarithms.
class LogSums final : public Statistics, public Resumable {
 public:
  /// `current` is null in the first pass, which takes every alpha to be 1.
  LogSums(const Layout& layout, Role role, const Value* current)
      : columns_(layout.columns.size()),
        by_level_(role == Role::learned),
        current_(current),
        ones_(columns_, 1),
        weights_(by_level_ ? layout.levels : 1),
        sums_(weights_.size() * columns_) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i)
        add_row(block, group.row(i), by_level_ ? group.level : 0, group.weight(group.row(i)));
    }
  }

  void merge(Statistics& later) override {
    const auto& other = static_cast<LogSums&>(later);
    std::ranges::transform(weights_, other.weights_, weights_.begin(), std::plus());
    std::ranges::transform(sums_, other.sums_, sums_.begin(), std::plus());
    expected_ = expected_ || other.expected_;
    if (!wrong_sum_) wrong_sum_ = other.wrong_sum_;
  }

  [[nodiscard]] State save() override { return expected_ ? State() : State{{"weights", weights_}, {"logs", sums_}}; }

  void resume(const State& saved, const Renumbering& renumbering) override {
    const std::size_t levels = by_level_ ? renumbering.levels.size() : 1;
    const std::vector<double>& weights = array_of(saved, "weights", levels);
    const std::vector<double>& sums = array_of(saved, "logs", levels * columns_);
    for (std::size_t earlier = 0; earlier < levels; ++earlier) {
      const int level = by_level_ ? renumbering.levels[earlier] : 0;
      if (level < 0 || level >= std::ssize(weights_) || !contains(nonnegative, weights[earlier]))
        throw Error("the saved 'weights' do not suit this model");
      weights_[level] += weights[earlier];
      for (std::size_t j = 0; j < columns_; ++j) sums_[level * columns_ + j] += sums[earlier * columns_ + j];
    }
  }

  void estimate(Values& values, Estimate& result) override {
    using enum Finding::What;
    constexpr double least_spread = 1e-10;
    if (wrong_sum_) {
      throw ArgumentError({},
                          "each row of 'dirichlet' must sum to 1, or to less if it has gaps, but one sums to " +
                              std::to_string(*wrong_sum_),
                          "divide each row by its sum");
    }
    const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    std::vector<double> overall(columns_);
    for (std::size_t i = 0; i < sums_.size() && total > 0; ++i) overall[i % columns_] += sums_[i] / total;
    if (spread_of(overall) < least_spread) {
      for (int j = 0; j < std::ssize(overall); ++j)
        result.findings.insert({.what = total > 0 ? constant_column : empty_column, .column = j});
      return;
    }
    for (int level = 0; level < std::ssize(weights_); ++level) {
      const double weight = weights_[level];
      std::vector<double> mean_logs = overall;
      if (weight < 1e-290) {
        result.findings.insert({.what = no_rows, .level = level});
      } else {
        for (std::size_t j = 0; j < columns_; ++j) mean_logs[j] = sums_[level * columns_ + j] / weight;
      }
      const Finding flat{.what = no_spread, .level = level};
      if (spread_of(mean_logs) < least_spread) result.findings.insert(flat);
      const double extra = result.findings.contains(flat) ? spread_of(overall) / (weight + 1) : 0;
      for (double& log : mean_logs) log -= extra;
      solve_for_alpha(mean_logs, values[0].at(level));
    }
    if (expected_) result.status = Estimate::Status::iterate;
  }

 private:
  /// The E step: a missing cell has E[log x[j]] = log rest + digamma(alpha[j]) - digamma(the alpha of all the gaps).
  void add_row(const Block& block, int row, int level, double weight) {
    const ShareRow shares(block, row);
    // A cell outside the support belongs to another component of a mixture.
    if (weight == 0 || !shares.inside || shares.gaps == std::ssize(block.columns)) return;
    if (!shares.adds_up(columns_)) {
      if (!wrong_sum_) wrong_sum_ = shares.sum;
      return;
    }
    expected_ = expected_ || shares.gaps > 1;
    const std::span<const double> alpha = current_ != nullptr ? current_->at(level) : std::span<const double>(ones_);
    const double of_gaps = shares.gaps > 0 ? std::log(shares.rest()) - digamma(alpha_of_gaps(block, row, alpha)) : 0;
    weights_[level] += weight;
    for (std::size_t j = 0; j < columns_; ++j) {
      const double x = block.columns[j].numbers[row];
      sums_[level * columns_ + j] +=
          weight * (std::isnan(x) ? of_gaps + digamma(alpha[j]) : std::log(x / shares.whole()));
    }
  }

  std::size_t columns_;
  bool by_level_;
  const Value* current_;
  std::vector<double> ones_;
  std::vector<double> weights_;
  std::vector<double> sums_;
  bool expected_ = false;  // some sums depend on the current alpha
  std::optional<double> wrong_sum_;
};

void require_two_columns(const Layout& layout) {
  if (layout.columns.size() < 2)
    throw ArgumentError({}, "'dirichlet' needs two or more columns", "for one share, use beta()");
}

class Dirichlet final : public Density, public Estimating, public Sloped, public Prior {
 public:
  [[nodiscard]] Description describe() const override {
    return {
        .name = "dirichlet", .summary = "shares that sum to 1", .parameters = {{"alpha", positive, Shape::per_column}}};
  }

  [[nodiscard]] Domain support() const override { return unit; }
  [[nodiscard]] bool joint() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    require_two_columns(layout);
    return std::make_unique<DirichletShares>(values[0]);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* current) const override {
    require_two_columns(layout);
    return std::make_unique<LogSums>(layout, values[0].role, current != nullptr ? values.data() : nullptr);
  }

  void add_slopes(const Distribution& bound, const Values& values, const Block& block, Groups groups,
                  Values& slopes) const override {
    if (values[0].role != Role::fixed) static_cast<const DirichletShares&>(bound).add_slopes(block, groups, slopes[0]);
  }

  [[nodiscard]] Domain point_domain() const override { return simplex; }

  [[nodiscard]] double log_prior(const Values& parameters, std::span<const double> x, std::size_t size,
                                 Slopes out) const override {
    const std::vector<double>& alpha = parameters[0].numbers;
    if (alpha.size() != size || !std::ranges::all_of(alpha, is_valid_alpha)) return -infinity;
    const double points = static_cast<double>(x.size()) / static_cast<double>(size);
    const double total = std::accumulate(alpha.begin(), alpha.end(), 0.0);
    double sum = points * gdm::lgamma(total);
    for (std::size_t j = 0; j < size; ++j) {
      double logs = 0;
      for (std::size_t i = j; i < x.size(); i += size) {
        logs += std::log(x[i]);
        if (alpha[j] == 1) continue;  // flat, even where x is 0
        out.first[i] += (alpha[j] - 1) / x[i];
        out.second[i] -= (alpha[j] - 1) / x[i] / x[i];
      }
      sum += (alpha[j] == 1 ? 0 : (alpha[j] - 1) * logs) - points * gdm::lgamma(alpha[j]);
      if (parameters[0].role != Role::fixed)
        out.parameters[0].numbers[j] += logs + points * (digamma(total) - digamma(alpha[j]));
    }
    return sum;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Dirichlet)
