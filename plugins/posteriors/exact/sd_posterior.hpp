#pragma once

// Averages over a normal's sd. An sd is given as its ratio to the regressions' scale.

#include <mutex>

#include "sd_density.hpp"

namespace gdm::plugins::exact {

/// An average is the sum of weight * f(ratio).
struct Rule {
  Eigen::ArrayXd ratios, weights;
};

class SdPosterior {
 public:
  /// A known sd: the ratio is 1.
  SdPosterior();
  /// The density must have a finite integral.
  explicit SdPosterior(SdDensity density);

  [[nodiscard]] bool is_known() const { return !density_; }
  /// How many of the sd's first two moments are finite.
  [[nodiscard]] int finite_moments() const { return finite_moments_; }

  /// The trapezoid rule, which is good for bounded functions and for the finite moments.
  [[nodiscard]] const Rule& full() const { return full_; }
  /// Whether the terms of an average under it add up to the true one, in relative terms.
  [[nodiscard]] bool trusts_full(const Eigen::ArrayXd& terms) const;

  /// Gauss's rules of two, three and five points, side by side; empty unless the posterior is narrow.
  [[nodiscard]] const Rule& quick() const { return quick_; }
  /// The average from its terms, if they agree.
  [[nodiscard]] static std::optional<double> quick_sum(const Eigen::ArrayXd& terms);

  /// The logarithm of the average of exp(`log_of`), on points chosen for it. Where it diverges, `converges` is false.
  [[nodiscard]] SdIntegral log_average(const std::function<double(double)>& log_of) const;

  /// Not for a known sd.
  [[nodiscard]] double quantile(double share) const;

 private:
  /// One step of the trapezoid rule.
  struct Cell {
    Piece piece;
    double from, step;
    double below = 0;  // the probability before it
  };

  void set_full(const SdIntegral& integral);
  void set_quick();
  [[nodiscard]] double mass(const Cell& cell, double length) const;

  std::optional<SdDensity> density_;
  double log_total_ = 0;
  int finite_moments_ = 2;
  bool omits_low_peaks_ = false;
  Rule full_;
  Rule quick_;
  std::vector<Eigen::Index> ends_;  // the first and the last point of each run
  mutable std::vector<Cell> cells_;
  mutable std::once_flag cells_weighed_;
};

}  // namespace gdm::plugins::exact
