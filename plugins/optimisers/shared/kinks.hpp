#pragma once

#include <gdm/optimiser.hpp>

#include "curvature.hpp"

namespace gdm::plugins {

/// The terms slope * |theta - at| of an objective. Without any, each function does what a smooth objective needs.
class Kinks {
 public:
  explicit Kinks(std::vector<Kink> kinks) : kinks_(std::move(kinks)) {}

  [[nodiscard]] bool empty() const { return kinks_.empty(); }
  [[nodiscard]] double slope(Eigen::Index i) const { return empty() ? 0 : kinks_[i].slope; }
  /// Whether `x` is exactly at a kink of element `i`.
  [[nodiscard]] bool holds(Eigen::Index i, double x) const {
    return !empty() && kinks_[i].slope > 0 && x == kinks_[i].at;
  }
  /// The minimum over z of (z - x)^2 / (2 * step) plus the term of element `i`.
  [[nodiscard]] double shrink(Eigen::Index i, double x, double step) const {
    if (empty()) return x;
    const auto [at, slope] = kinks_[i];
    return std::abs(x - at) <= slope * step ? at : x - std::copysign(slope * step, x - at);
  }

  /// A step of `steps` times minus `gradient`, and then `shrink`.
  [[nodiscard]] VectorXd proximal_step(const VectorXd& theta, const VectorXd& gradient, const VectorXd& steps) const;
  /// The gradient of the terms, with 0 at a kink.
  [[nodiscard]] VectorXd gradient(const VectorXd& theta) const;
  /// The shortest subgradient of the whole objective, from the gradient of its smooth part.
  [[nodiscard]] VectorXd steepest(const VectorXd& theta, const VectorXd& smooth) const;
  /// How much the terms rise from `theta` to `theta + step`.
  [[nodiscard]] double rise(const VectorXd& theta, const VectorXd& step) const;
  /// `theta + step`, without rounding where the step ends at a kink.
  [[nodiscard]] VectorXd advance(const VectorXd& theta, const VectorXd& step) const;
  /// The same, but an element that meets its kink stays there.
  [[nodiscard]] VectorXd advance_to_kinks(const VectorXd& theta, const VectorXd& step) const;
  /// The share of the step after which an element first meets its kink; at most 1.
  [[nodiscard]] double first_meeting(const VectorXd& theta, const VectorXd& step) const;
  /// `theta`, with each element put at its kink if `guide` is there.
  [[nodiscard]] VectorXd with_zeros_of(const VectorXd& guide, VectorXd theta) const;
  /// The same for each element that is within `distance` of its kink.
  [[nodiscard]] VectorXd with_zeros_within(double distance, VectorXd theta) const;
  /// The same terms, as functions of a step of these elements from `theta`.
  [[nodiscard]] Kinks seen_from(const VectorXd& theta, const Subset& subset) const;

 private:
  [[nodiscard]] Eigen::Index size() const { return std::ssize(kinks_); }
  /// The share of the step at which it meets the kink, or infinity.
  [[nodiscard]] double meeting(Eigen::Index i, double x, double step) const;

  std::vector<Kink> kinks_;
};

}  // namespace gdm::plugins
