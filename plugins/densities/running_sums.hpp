#pragma once

#include <algorithm>
#include <gdm/random.hpp>
#include <mutex>
#include <span>
#include <vector>

namespace gdm::plugins {

/// Draws an index in proportion to its weight, from the weights' running sums. A weight of 0 is never drawn.
inline int draw_index(std::span<const double> running_sums, Random& random) {
  const double point = random.uniform() * running_sums.back();
  // A bisection without branches, which a random point would defeat.
  std::size_t first = 0;
  for (std::size_t size = running_sums.size(); size > 1; size -= size / 2) {
    first += running_sums[first + size / 2 - 1] < point ? size / 2 : 0;
  }
  return static_cast<int>(first);
}

/// The running sums along each row of a table. They are made on first use, because only draws need them.
class RunningSums {
 public:
  RunningSums(std::ptrdiff_t rows, std::ptrdiff_t width) : rows_(rows), width_(width) {}

  /// `weight(row, index)` must be the same function in every call.
  template <class Weight>
  [[nodiscard]] std::span<const double> along(std::ptrdiff_t row, const Weight& weight) const {
    std::call_once(made_, [&] {
      sums_.reserve(rows_ * width_);
      for (std::ptrdiff_t each = 0; each < rows_; ++each) {
        double sum = 0;
        for (std::ptrdiff_t index = 0; index < width_; ++index) sums_.push_back(sum += weight(each, index));
      }
    });
    return std::span(sums_).subspan(row * width_, width_);
  }

 private:
  std::ptrdiff_t rows_;
  std::ptrdiff_t width_;
  mutable std::once_flag made_;
  mutable std::vector<double> sums_;
};

}  // namespace gdm::plugins
