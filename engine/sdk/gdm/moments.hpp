#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <gdm/block.hpp>
#include <gdm/domain.hpp>
#include <tuple>

namespace gdm {

/// Whether a variance is more than the rounding error of numbers near `mean`.
inline bool is_spread(double variance, double mean) { return std::sqrt(variance) > 1e-15 * std::abs(mean); }

inline bool all_inside(Domain support, const double* x, int size) {
  const auto all_in = [&](Domain domain) __attribute__((always_inline)) {
    std::int64_t outside = 0;
    for (int i = 0; i < size; ++i) outside += contains(domain, x[i]) ? 0 : 1;
    return outside == 0;
  };
  // The loop vectorises only where its domain is a constant.
  if (support == positive) return all_in(positive);
  if (support == nonnegative) return all_in(nonnegative);
  if (support == unit) return all_in(unit);
  return support == count ? all_in(count) : all_in(support);
}

/// The cells of a group that are present, side by side. Cells outside the support are left out too: they belong to
/// another component of a mixture.
class PresentCells {
 public:
  PresentCells(const Cells& cells, const Group& group, Domain support = real) : size(group.size) {
    if (cells.complete) {
      x = group.gather(cells.numbers, x_buffer_.data());
      weights = group.gather(group.weights, weight_buffer_.data());
      if (support == real || all_inside(support, x, size)) return;
    }
    size = 0;
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      x_buffer_[size] = cells.numbers[row];
      weight_buffer_[size] = group.weight(row);
      size += contains(support, cells.numbers[row]) ? 1 : 0;
    }
    x = x_buffer_.data();
    weights = group.weights != nullptr ? weight_buffer_.data() : nullptr;
  }
  PresentCells(const PresentCells&) = delete;
  PresentCells& operator=(const PresentCells&) = delete;

  int size;
  const double* x;
  const double* weights;  // null: all 1

 private:
  std::array<double, block_rows> x_buffer_;
  std::array<double, block_rows> weight_buffer_;
};

/// The sum of `size` values, weighted unless `weights` is null.
inline double weighted_sum(const double* values, const double* weights, int size) {
  double sum = 0;
  if (weights == nullptr) {
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < size; ++i) sum += values[i];
  } else {
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < size; ++i) sum += weights[i] > 0 ? weights[i] * values[i] : 0;
  }
  return sum;
}

/// A weighted mean and variance. The sums are about a centre inside the data, so an offset of 1e9 costs no digits.
class Moments {
 public:
  Moments() = default;
  Moments(double weight, double mean, double variance) : weight_(weight), centre_(mean), squares_(weight * variance) {}

  [[nodiscard]] double weight() const { return weight_; }
  [[nodiscard]] double mean() const { return weight_ > 0 ? centre_ + sum_ / weight_ : 0; }
  /// Divided by the weight; exactly 0 where it is only rounding error.
  [[nodiscard]] double variance() const {
    if (weight_ <= 0) return 0;
    const double variance = (squares_ - sum_ * (sum_ / weight_)) / weight_;
    return is_spread(variance, centre_) || !std::isfinite(variance) ? variance : 0;
  }

  /// Adds the cells of a group that are present.
  void add(const Cells& cells, const Group& group) {
    if (cells.complete && group.weights == nullptr && group.rows != nullptr) {
      add_unweighted(group.size, [&](int i) { return cells.numbers[group.rows[i]]; });
    } else {
      const PresentCells present(cells, group);
      add(present.x, present.weights, present.size);
    }
  }

  void add(const double* x, const double* weights, int size) {
    if (weights == nullptr) {
      add_unweighted(size, [x](int i) { return x[i]; });
      return;
    }
    // The first value may weigh nothing and lie anywhere, so the centre is these values' own mean.
    Moments batch;
    const auto [weight, total] =
        sum_pairs(x, weights, size, [](auto value, auto w) { return std::pair(w, w * value); });
    if (weight <= 0) return;
    batch.weight_ = weight;
    const double centre = batch.centre_ = total / weight;
    std::tie(batch.sum_, batch.squares_) = sum_pairs(x, weights, size, [centre](auto value, auto w) {
      const auto weighted = w * (value - centre);
      return std::pair(weighted, weighted * (value - centre));
    });
    merge(batch);
  }

  void merge(Moments other) {
    if (other.weight_ > weight_) std::swap(*this, other);
    if (other.weight_ <= 0) return;
    const double shift = other.centre_ - centre_;
    squares_ += other.squares_ + shift * (2 * other.sum_ + other.weight_ * shift);
    sum_ += other.sum_ + other.weight_ * shift;
    weight_ += other.weight_;
  }

 private:
  /// The sums of both parts of `term(x[i], weights[i])`, in several lanes so that no addition waits for the last.
  template <class Term>
  static std::pair<double, double> sum_pairs(const double* x, const double* weights, int size, Term term) {
    using Four = double __attribute__((vector_size(32), aligned(8), may_alias));
    Four firsts[4] = {};
    Four seconds[4] = {};
    int i = 0;
    while (i + 16 <= size) {
#pragma GCC unroll 4
      for (int lane = 0; lane < 4; ++lane, i += 4) {
        const auto [first, second] =
            term(*reinterpret_cast<const Four*>(x + i), *reinterpret_cast<const Four*>(weights + i));
        firsts[lane] += first;
        seconds[lane] += second;
      }
    }
    const Four first = (firsts[0] + firsts[1]) + (firsts[2] + firsts[3]);
    const Four second = (seconds[0] + seconds[1]) + (seconds[2] + seconds[3]);
    std::pair sums((first[0] + first[1]) + (first[2] + first[3]), (second[0] + second[1]) + (second[2] + second[3]));
    for (; i < size; ++i) {
      const auto [a, b] = term(x[i], weights[i]);
      sums.first += a;
      sums.second += b;
    }
    return sums;
  }

  template <class At>
  void add_unweighted(int size, At at) {
    if (size == 0) return;
    if (weight_ == 0) centre_ = at(0);
    using Pair = double __attribute__((vector_size(16)));
    const double centre = centre_;
    std::array<Pair, 2> sums{};
    std::array<Pair, 2> squares{};
    int i = 0;
    for (; i + 4 <= size; i += 4) {
      for (int half = 0; half < 2; ++half) {
        const Pair deviation = Pair{at(i + 2 * half), at(i + 2 * half + 1)} - centre;
        sums[half] += deviation;
        squares[half] += deviation * deviation;
      }
    }
    for (; i < size; ++i) {
      const Pair deviation = {at(i) - centre, 0};
      sums[0] += deviation;
      squares[0] += deviation * deviation;
    }
    const Pair sum = sums[0] + sums[1];
    const Pair square = squares[0] + squares[1];
    weight_ += size;
    sum_ += sum[0] + sum[1];
    squares_ += square[0] + square[1];
  }

  double weight_ = 0;
  double centre_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace gdm
