#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace gdm::plugins {

/// The B-splines that span the natural cubic splines: one for each knot. Between the end knots they lie from 0 to 1,
/// however uneven the knots are, and everywhere they sum to 1.
///
/// Each piece is a Bezier curve, found by Boehm's construction: its inner points divide the line between its two knots'
/// coefficients, and a knot's own point divides the line between the inner points on either side.
class NaturalBasis {
 public:
  /// Weights on the functions of four neighbouring knots. Those beyond the ends are 0.
  using Weights = std::array<double, 4>;

  struct Row {
    int first;  // the knot of `weights[0]`
    Weights weights;
  };

  /// There are two or more knots, in increasing order.
  explicit NaturalBasis(std::vector<double> knots) : knots_(std::move(knots)), pieces_(knots_.size() - 1) {
    const auto last = static_cast<int>(pieces_.size()) - 1;
    for (int i = 0; i <= last; ++i) {
      const double before = width(std::max(i - 1, 0));
      const double after = width(std::min(i + 1, last));
      const double total = before + width(i) + after;
      pieces_[i] = {{{0, 1, 0, 0},
                     {0, (width(i) + after) / total, before / total, 0},
                     {0, after / total, (before + width(i)) / total, 0},
                     {0, 0, 1, 0}}};
    }
    for (int i = 0; i < last; ++i) {
      const double share = width(i) / (width(i) + width(i + 1));
      for (int k = 0; k < 3; ++k)
        pieces_[i][3][k + 1] = pieces_[i + 1][0][k] = std::lerp(pieces_[i][2][k + 1], pieces_[i + 1][1][k], share);
    }
  }

  [[nodiscard]] const std::vector<double>& knots() const { return knots_; }

  [[nodiscard]] Row at(double x) const {
    const auto i = static_cast<int>(std::upper_bound(knots_.begin() + 1, knots_.end() - 1, x) - knots_.begin()) - 1;
    const Weights shares = bernstein((x - knots_[i]) / width(i));
    Row row{.first = i - 1, .weights = {}};
    for (int point = 0; point < 4; ++point) {
      for (int k = 0; k < 4; ++k) row.weights[k] += shares[point] * pieces_[i][point][k];
    }
    return row;
  }

 private:
  /// Bernstein's cubics from 0 to 1, and their tangents beyond.
  static Weights bernstein(double t) {
    const double s = 1 - t;
    if (t < 0) return {1 - 3 * t, 3 * t, 0, 0};
    if (s < 0) return {0, 0, 3 * s, 1 - 3 * s};
    return {s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t};
  }

  [[nodiscard]] double width(int piece) const { return knots_[piece + 1] - knots_[piece]; }

  std::vector<double> knots_;
  std::vector<std::array<Weights, 4>> pieces_;  // the four points of each
};

}  // namespace gdm::plugins
