#include "kernel_sum.hpp"

#include "../interval.hpp"

namespace gdm::plugins {
namespace {

constexpr std::size_t leaf_points = 8;
constexpr double negligible = 1e-10;  // of the sum so far
const double log_negligible = std::log(negligible);
const double root_two_pi = std::sqrt(2 * std::numbers::pi);

}  // namespace

/// The number exp(log_scale) * factor.
struct KernelSum::LogSum {
  void add(double log_term, double times) {
    if (log_term > log_scale) {
      factor = factor * std::exp(log_scale - log_term) + times;
      log_scale = log_term;
    } else if (log_term > -infinity) {
      factor += times * std::exp(log_term - log_scale);
    }
  }

  double log_scale = -infinity;
  double factor = 0;
};

KernelSum::KernelSum(Points points, double bandwidth)
    : points_(std::move(points)), bandwidth_(bandwidth), moments_(moments_of(points_)) {
  double sum = 0;
  for (const Point& point : points_) running_weights_.push_back(sum += point.weight);
}

const KernelSum::Node& KernelSum::root() const {
  std::call_once(has_nodes_, [&] { grow(points_); });
  return nodes_[0];
}

void KernelSum::grow(std::span<const Point> points) const {
  Node node{.points = points, .centre = points.front().x / 2 + points.back().x / 2};
  node.radius = std::max(points.back().x - node.centre, node.centre - points.front().x) / bandwidth_;
  for (const Point& point : points) node.weight += point.weight;
  node.log_weight = std::log(node.weight);
  if (node.has_series(0)) {
    for (const Point& point : points) {
      const double u = (point.x - node.centre) / bandwidth_;
      double term = point.weight / node.weight * std::exp(-u * u / 2);
      for (double& sum : node.series) sum += std::exchange(term, term * u);
    }
    double factorial = 1;
    for (int k = 1; k < terms; ++k) node.series[k] /= factorial *= k;
  }
  const std::size_t own = nodes_.size();
  nodes_.push_back(node);
  if (points.size() <= leaf_points) return;
  grow(points.first(points.size() / 2));
  nodes_[own].right = nodes_.size();
  grow(points.subspan(points.size() / 2));
}

double KernelSum::log_density(double x) const {
  LogSum sum;
  add_density(root(), x, sum);
  return sum.log_scale + std::log(sum.factor / root_two_pi) - root().log_weight - std::log(bandwidth_);
}

void KernelSum::add_density(const Node& node, double x, LogSum& sum) const {
  const double gap = std::max({node.points.front().x - x, x - node.points.back().x, 0.0}) / bandwidth_;
  if (!(node.log_weight - gap * gap / 2 > sum.log_scale + log_negligible)) return;
  if (const double t = (x - node.centre) / bandwidth_; node.has_series(t)) {
    double series = 0;
    for (int k = terms; k-- > 0;) series = series * t + node.series[k];
    sum.add(node.log_weight - t * t / 2, series);
  } else if (node.right == 0) {
    for (const Point& point : node.points) {
      const double z = (x - point.x) / bandwidth_;
      sum.add(std::log(point.weight) - z * z / 2, 1);
    }
  } else {
    const Node* nearer = &node + 1;
    const Node* further = &nodes_[node.right];
    if (x - nearer->points.back().x > further->points.front().x - x) std::swap(nearer, further);
    add_density(*nearer, x, sum);
    add_density(*further, x, sum);
  }
}

double KernelSum::probability(double lower, double upper) const {
  const double side = lower > mean() ? 1 : -1;
  const auto tail = [&](double x) {
    double sum = 0;
    add_tail(root(), x, side, sum);
    return sum / root().weight;
  };
  return std::clamp(side * (tail(lower) - tail(upper)), 0.0, 1.0);
}

void KernelSum::add_tail(const Node& node, double x, double side, double& sum) const {
  const double t = side * (x - node.centre) / bandwidth_;
  if (t + node.radius < -6.5) {  // all but 4e-11 of each kernel is in the tail
    sum += node.weight;
  } else if (const double gap = t - node.radius;
             gap > 0 && node.weight * std::exp(-gap * gap / 2) <= negligible * sum) {
    return;
  } else if (node.has_series(t)) {
    // The integral I[k] of s^k phi(s) from t on is t^(k - 1) phi(t) + (k - 1) I[k - 2].
    std::array<double, terms> integrals = {normal_cdf(-t), std::exp(-t * t / 2) / root_two_pi};
    double edge = integrals[1];
    for (int k = 2; k < terms; ++k) integrals[k] = (edge *= t) + (k - 1) * integrals[k - 2];
    for (int k = 0; k < terms; ++k) sum += node.weight * node.series[k] * integrals[k] * (k % 2 == 0 ? 1 : side);
  } else if (node.right == 0) {
    for (const Point& point : node.points) sum += point.weight * normal_cdf(side * (point.x - x) / bandwidth_);
  } else {
    add_tail(side > 0 ? nodes_[node.right] : *(&node + 1), x, side, sum);
    add_tail(side > 0 ? *(&node + 1) : nodes_[node.right], x, side, sum);
  }
}

}  // namespace gdm::plugins
