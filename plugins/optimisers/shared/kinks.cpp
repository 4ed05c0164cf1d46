#include "kinks.hpp"

namespace gdm::plugins {

VectorXd Kinks::proximal_step(const VectorXd& theta, const VectorXd& gradient, const VectorXd& steps) const {
  VectorXd next = theta - steps.cwiseProduct(gradient);
  for (Eigen::Index i = 0; i < size(); ++i) next[i] = shrink(i, next[i], steps[i]);
  return next;
}

VectorXd Kinks::gradient(const VectorXd& theta) const {
  VectorXd slopes = VectorXd::Zero(theta.size());
  for (Eigen::Index i = 0; i < size(); ++i) {
    if (theta[i] != kinks_[i].at) slopes[i] = std::copysign(kinks_[i].slope, theta[i] - kinks_[i].at);
  }
  return slopes;
}

VectorXd Kinks::steepest(const VectorXd& theta, const VectorXd& smooth) const {
  VectorXd slopes = smooth + gradient(theta);
  for (Eigen::Index i = 0; i < size(); ++i) {
    if (holds(i, theta[i])) slopes[i] -= std::clamp(slopes[i], -kinks_[i].slope, kinks_[i].slope);
  }
  return slopes;
}

double Kinks::rise(const VectorXd& theta, const VectorXd& step) const {
  double sum = 0;
  for (Eigen::Index i = 0; i < size(); ++i) {
    const double before = theta[i] - kinks_[i].at;
    const double after = before + step[i];
    // On one side of the kink, the difference would lose the digits of a short step.
    sum +=
        kinks_[i].slope * (before * after > 0 ? before > 0 ? step[i] : -step[i] : std::abs(after) - std::abs(before));
  }
  return sum;
}

VectorXd Kinks::advance(const VectorXd& theta, const VectorXd& step) const {
  VectorXd next = theta + step;
  for (Eigen::Index i = 0; i < size(); ++i) {
    if (step[i] == kinks_[i].at - theta[i]) next[i] = kinks_[i].at;
  }
  return next;
}

double Kinks::meeting(Eigen::Index i, double x, double step) const {
  const double distance = kinks_[i].at - x;
  return kinks_[i].slope > 0 && distance * step > 0 ? distance / step : infinity;
}

VectorXd Kinks::advance_to_kinks(const VectorXd& theta, const VectorXd& step) const {
  VectorXd next = theta + step;
  for (Eigen::Index i = 0; i < size(); ++i) {
    if (meeting(i, theta[i], step[i]) <= 1 + 1e-14) next[i] = kinks_[i].at;
  }
  return next;
}

double Kinks::first_meeting(const VectorXd& theta, const VectorXd& step) const {
  double share = 1;
  for (Eigen::Index i = 0; i < size(); ++i) share = std::min(share, meeting(i, theta[i], step[i]));
  return share;
}

VectorXd Kinks::with_zeros_of(const VectorXd& guide, VectorXd theta) const {
  for (Eigen::Index i = 0; i < size(); ++i) {
    if (holds(i, guide[i])) theta[i] = guide[i];
  }
  return theta;
}

VectorXd Kinks::with_zeros_within(double distance, VectorXd theta) const {
  for (Eigen::Index i = 0; i < size(); ++i) {
    if (kinks_[i].slope > 0 && std::abs(theta[i] - kinks_[i].at) <= distance) theta[i] = kinks_[i].at;
  }
  return theta;
}

Kinks Kinks::seen_from(const VectorXd& theta, const Subset& subset) const {
  if (empty()) return *this;
  std::vector<Kink> seen;
  for (const Eigen::Index i : subset) seen.push_back({.at = kinks_[i].at - theta[i], .slope = kinks_[i].slope});
  return Kinks(std::move(seen));
}

}  // namespace gdm::plugins
