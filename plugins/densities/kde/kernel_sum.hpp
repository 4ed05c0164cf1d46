#pragma once

#include <mutex>

#include "points.hpp"

namespace gdm::plugins {

/// A mixture of normal kernels of one bandwidth, summed over a binary tree of its points in time that grows as the
/// logarithm of their number.
///
/// With t and u the distances of x and of a point from a node's centre, in bandwidths,
/// exp(-(t - u)^2 / 2) = exp(-t^2 / 2) * the sum over k of t^k * exp(-u^2 / 2) u^k / k!,
/// so a few sums over a node's points stand for all of them while |t u| <= 1. Both this series and the nodes that are
/// skipped are judged against the result itself, so its relative error is below 1e-7 however far out x lies.
class KernelSum {
 public:
  /// The points are tidy, and there is at least one.
  KernelSum(Points points, double bandwidth);

  [[nodiscard]] double log_density(double x) const;
  [[nodiscard]] double probability(double lower, double upper) const;

  [[nodiscard]] double mean() const { return moments_.mean(); }
  [[nodiscard]] double variance() const { return moments_.variance() + bandwidth_ * bandwidth_; }
  [[nodiscard]] double bandwidth() const { return bandwidth_; }
  [[nodiscard]] const Points& points() const { return points_; }
  [[nodiscard]] std::span<const double> running_weights() const { return running_weights_; }

 private:
  static constexpr int terms = 12;

  struct Node {
    std::span<const Point> points;
    double centre = 0;
    double radius = 0;  // in bandwidths
    double weight = 0;
    double log_weight = 0;
    std::size_t right = 0;               // 0 in a leaf; the left child is the next node
    std::array<double, terms> series{};  // per unit of weight

    [[nodiscard]] bool has_series(double t) const { return radius * std::max(std::abs(t), 2.0) <= 1; }
  };
  struct LogSum;

  [[nodiscard]] const Node& root() const;
  void grow(std::span<const Point> points) const;
  void add_density(const Node& node, double x, LogSum& sum) const;
  /// Adds the weight of the kernels above x if `side` is 1, and below it if `side` is -1.
  void add_tail(const Node& node, double x, double side, double& sum) const;

  Points points_;
  double bandwidth_;
  Moments moments_;
  std::vector<double> running_weights_;
  // Made on first use, which a fit in closed form never reaches.
  mutable std::once_flag has_nodes_;
  mutable std::vector<Node> nodes_;
};

}  // namespace gdm::plugins
