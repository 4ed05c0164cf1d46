// Cyclic coordinate descent with an active set (Friedman, Hastie and Tibshirani 2010). It finds the zeros quickly but
// crawls where columns are correlated, so when it is slow the elements that are off their kinks are solved for
// together.

#include "coordinate_descent.hpp"

#include <numeric>
#include <utility>

namespace gdm::plugins {
namespace {

class CoordinateDescent {
 public:
  CoordinateDescent(const VectorXd& gradient, const CorrectedCurvature& curvature, const Kinks& kinks)
      : gradient_(gradient), curvature_(curvature), kinks_(kinks), diagonal_(curvature.base.diagonal_sizes()) {
    for (Eigen::Index i = 0; i < diagonal_.size(); ++i) {
      const double correction = curvature.terms.col(i).cwiseAbs2().dot(curvature.signs);
      diagonal_[i] = std::max(diagonal_[i] + correction, 1e-12 * diagonal_[i]);
    }
    go_to(VectorXd::Zero(gradient.size()));
  }

  std::optional<VectorXd> run() {
    Subset all(step_.size());
    std::iota(all.begin(), all.end(), 0);
    // The approximate curvatures, which have small blocks, do not deserve an exact minimum.
    const bool is_rough = curvature_.signs.size() > 0 && curvature_.base.largest_side() * 8 < step_.size();
    const double precision = is_rough ? 1e-2 : 1e-10;
    const int sweeps = std::max(8, curvature_.base.largest_side() / 16);  // about the cost of a factorisation
    for (int round = 0; round < 50 && sweep(all) > precision * gained_ && is_convex_; ++round) {
      const Subset active = active_set();
      bool settled = false;
      for (int i = 0; i < sweeps && !settled && is_convex_; ++i) settled = sweep(active) <= precision * gained_;
      for (int i = 0; i < 10 && !settled && is_convex_; ++i) settled = solve_active_set(precision);
    }
    return is_convex_ ? std::optional(step_) : std::nullopt;
  }

 private:
  /// Returns a lower bound on its gain.
  double sweep(const Subset& elements) {
    double gain = 0;
    for (const Eigen::Index i : elements) {
      const double slope = base_slopes_[i] + curvature_.terms.col(i).dot(term_loads_);
      const double next = kinks_.shrink(i, step_[i] - slope / diagonal_[i], 1 / diagonal_[i]);
      const double change = next - step_[i];
      if (change == 0) continue;
      step_[i] = next;
      curvature_.base.add_column(i, change, base_slopes_);
      term_loads_ += change * curvature_.signs.cwiseProduct(curvature_.terms.col(i));
      gain += diagonal_[i] * change * change / 2;
    }
    gained_ += gain;
    const double bend = step_.dot(base_slopes_ - gradient_) + term_loads_.cwiseAbs2().dot(curvature_.signs);
    is_convex_ = bend >= -1e-3 * gained_ - 1e-14 * step_.cwiseProduct(gradient_).lpNorm<1>() && std::isfinite(gained_);
    return gain;
  }

  [[nodiscard]] Subset active_set() const {
    Subset active;
    for (Eigen::Index i = 0; i < step_.size(); ++i) {
      if (!kinks_.holds(i, step_[i])) active.push_back(i);
    }
    return active;
  }

  /// Moves towards the minimum over the active set, with the present signs. Returns whether no kink was in the way.
  bool solve_active_set(double precision) {
    const VectorXd slopes = base_slopes_ + curvature_.terms.transpose() * term_loads_;
    const VectorXd direction = conjugate_gradients(active_set(), slopes + kinks_.gradient(step_), precision);
    const auto gain_at = [&](const VectorXd& next) {
      const VectorXd change = next - step_;
      return -change.dot(slopes + curvature_.times(change) / 2) - kinks_.rise(step_, change);
    };
    const double first = kinks_.first_meeting(step_, direction);
    VectorXd best = kinks_.advance_to_kinks(step_, first * direction);
    double gain = gain_at(best);
    // A longer step, bent at the kinks, can find many zeros at once.
    for (int halvings = 0; halvings < 6 && std::ldexp(1, -halvings) > first; ++halvings) {
      VectorXd bent = kinks_.advance_to_kinks(step_, std::ldexp(1, -halvings) * direction);
      if (const double more = gain_at(bent); more > gain) {
        best = std::move(bent);
        gain = more;
        break;
      }
    }
    if (!(gain > 0)) return true;
    gained_ += gain;
    go_to(std::move(best));
    return first == 1;
  }

  /// Preconditioned by the base, it needs one step, and one more for each correction.
  VectorXd conjugate_gradients(const Subset& active, const VectorXd& slopes, double precision) {
    const Inverse inverse(curvature_.base.restricted(active));
    VectorXd solution = VectorXd::Zero(step_.size());
    VectorXd direction = solution;
    VectorXd residual = -slopes(active);
    double size = infinity;
    double gain = 0;
    for (Eigen::Index i = 0; i <= curvature_.signs.size(); ++i) {
      const VectorXd solved = inverse.times(residual);
      const double earlier = std::exchange(size, solved.dot(residual));
      if (size <= precision * gain) break;
      direction(active) = solved + size / earlier * direction(active);
      const VectorXd turned = curvature_.times(direction);
      const double bend = turned.dot(direction);
      is_convex_ = bend > 0;
      if (!is_convex_) break;
      solution += size / bend * direction;
      residual -= size / bend * turned(active);
      gain += size * size / bend / 2;
    }
    return solution;
  }

  void go_to(VectorXd step) {
    step_ = std::move(step);
    base_slopes_ = gradient_ + curvature_.base.times(step_);
    term_loads_ = curvature_.signs.cwiseProduct(curvature_.terms * step_);
  }

  const VectorXd& gradient_;
  const CorrectedCurvature& curvature_;
  const Kinks& kinks_;
  VectorXd diagonal_;
  VectorXd step_;
  VectorXd base_slopes_;  // gradient + base * step
  VectorXd term_loads_;   // signs * terms * step
  double gained_ = 0;
  bool is_convex_ = true;
};

}  // namespace

std::optional<VectorXd> minimise_by_coordinates(const VectorXd& gradient, const CorrectedCurvature& curvature,
                                                const Kinks& kinks) {
  return CoordinateDescent(gradient, curvature, kinks).run();
}

}  // namespace gdm::plugins
