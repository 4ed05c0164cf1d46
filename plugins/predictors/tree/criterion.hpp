#pragma once

// What a tree splits by. A criterion sums `width` numbers over a set of rows, of which the first is their weight:
//   gather(rows)               puts what it knows of the rows into their order
//   add(sums, i)               adds the i-th of those rows
//   score(sums, leaf)          the log-likelihood that the rows would reach in a leaf of their own, up to a constant
//   key(sums, k)               orders a category's levels, once for each k below `orders`

#include <gdm/growing.hpp>

namespace gdm::plugins {

/// The likelihood of a category itself, from the weight of each class.
class ClassCounts {
 public:
  static constexpr bool is_constant = true;  // from level to level, so that histograms can be subtracted

  explicit ClassCounts(const Lesson& lesson)
      : width(lesson.class_count + 1), orders(lesson.class_count == 2 ? 1 : lesson.class_count), lesson_(lesson) {
    for (int n = 1; n < std::ssize(table_); ++n) table_[n] = n * std::log(n);
  }

  void gather(std::span<const int> rows) {
    rows_.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) rows_[i] = {lesson_.weights[rows[i]], 1 + lesson_.classes[rows[i]]};
  }

  void add(double* sums, std::size_t i) const {
    const auto [weight, place] = rows_[i];
    sums[0] += weight;
    sums[place] += weight;
  }

  [[nodiscard]] double score(const double* sums, int /*leaf*/) const {
    double total = -n_log_n(sums[0]);
    for (int k = 1; k < width; ++k) total += n_log_n(sums[k]);
    return total;
  }

  static double key(const double* sums, int k) { return sums[1 + k] / sums[0]; }

  int width;
  int orders;

 private:
  [[nodiscard]] double n_log_n(double n) const {
    const auto whole = static_cast<int>(std::clamp(n, 0.0, static_cast<double>(table_.size() - 1)));
    return whole == n || n < 0 ? table_[whole] : n * std::log(n);
  }

  const Lesson& lesson_;
  std::vector<std::pair<double, int>> rows_;
  std::array<double, 2048> table_ = {};
};

/// The second-order expansion of any likelihood, from each output's summed derivatives G and H. A leaf that lies d from
/// the start pays `precision` d² / 2, so Newton's step is -(G + precision d) / (H + precision).
class NewtonGain {
 public:
  static constexpr bool is_constant = false;

  NewtonGain(const Lesson& lesson, int outputs, double prior_precision)
      : width(2 * outputs + 1), orders(outputs), lesson_(lesson), precision_(prior_precision) {}

  void gather(std::span<const int> rows) {
    rows_.resize(rows.size() * width);
    auto next = rows_.begin();
    for (const int row : rows) {
      *next++ = lesson_.weights[row];
      for (std::int64_t k = 0; k < orders; ++k) {
        *next++ = round.first[k * lesson_.rows + row];
        *next++ = round.second[k * lesson_.rows + row];
      }
    }
  }

  void add(double* __restrict sums, std::size_t i) const {
    const double* row = &rows_[i * width];
    for (int j = 0; j < 3; ++j) sums[j] += row[j];  // all there is for one output, unrolled
    for (int j = 3; j < width; ++j) sums[j] += row[j];
  }

  [[nodiscard]] double score(const double* sums, int leaf) const {
    double total = 0;
    for (int k = 0; k < orders; ++k) {
      const double d = values[leaf * orders + k];
      total -= slope(sums, leaf, k) * step(sums, leaf, k) + precision_ * d * d;
    }
    return total / 2;
  }

  [[nodiscard]] double key(const double* sums, int k) const { return sums[1 + 2 * k] / curvature(sums, k); }
  [[nodiscard]] double step(const double* sums, int leaf, int k) const {
    return -slope(sums, leaf, k) / curvature(sums, k);
  }
  [[nodiscard]] double curvature(const double* sums, int k) const {
    return std::max(sums[2 + 2 * k], 0.0) + precision_;
  }

  int width;
  int orders;
  Round round;
  std::vector<double> values;  // d, for each node and output

 private:
  [[nodiscard]] double slope(const double* sums, int leaf, int k) const {
    return sums[1 + 2 * k] + precision_ * values[leaf * orders + k];
  }

  const Lesson& lesson_;
  double precision_;
  std::vector<double> rows_;
};

}  // namespace gdm::plugins
