#include "first_order.hpp"

#include <gdm/block_cholesky.hpp>

#include "local_model.hpp"

namespace gdm::plugins {
namespace {

/// Follows the curvature along a fit, at a small share of the fit's cost.
class Gauge {
 public:
  explicit Gauge(Problem& problem)
      : problem_(problem),
        order_(affordable_curvature(problem.job, 1000)),
        sample_(sampling_interval(problem.job.rows, std::ranges::max(problem.blocks(Order::diagonal)))),
        model_(problem.kinks, Solver::factorised, false) {}

  /// Renews the scales whenever the iterations have grown by half, or after an overshoot by a tenth.
  const VectorXd& scales(const VectorXd& theta, bool overshot) {
    if (++calls_ < (overshot ? 1.1 : 1.5) * renewed_at_) return scales_;
    renewed_at_ = calls_;
    Curvature curvature;
    problem_.evaluate(theta, Order::diagonal, sample_, curvature);
    const double least = sample_ > 1 ? sample_ * problem_.row_weight : 1e-9 * problem_.weight;
    scales_ = curvature.diagonal_sizes().cwiseMax(least).cwiseInverse();
    has_model_ = false;
    return scales_;
  }

  /// The cheaper tests come first, and only a fresh curvature can say yes.
  bool is_within(const Point& here, double gain) {
    if (order_ != Order::hessian) gain /= 10;  // the approximation misses correlations, which hide gains
    const VectorXd move = lone_steps(here) - here.theta;
    if (!(move.cwiseAbs2().cwiseQuotient(scales_).sum() / 2 <= 10 * gain)) return false;
    if (has_model_ && model_.step_from(here).gain() > gain) return false;
    Curvature curvature;
    problem_.evaluate(here.theta, order_, 1, curvature);
    model_.set_curvature(std::move(curvature));
    has_model_ = true;
    return model_.step_from(here).gain() <= gain;
  }

  /// Where each element would go if the others stayed.
  [[nodiscard]] VectorXd lone_steps(const Point& here) const {
    return problem_.kinks.proximal_step(here.theta, here.gradient, scales_);
  }

 private:
  Problem& problem_;
  Order order_;
  int sample_;
  double calls_ = 0;
  double renewed_at_ = 0;
  VectorXd scales_;
  LocalModel model_;
  bool has_model_ = false;
};

/// Noise and short steps leave elements beside the kinks where they belong.
void settle_on_kinks(Problem& problem, const Gauge& gauge, Point& here) {
  const VectorXd theta = problem.kinks.with_zeros_of(gauge.lone_steps(here), here.theta);
  if (theta == here.theta) return;
  if (Point settled = problem.evaluate(theta); settled.value <= here.value) here = std::move(settled);
}

}  // namespace

Termination iterate(Problem& problem, Stepper& stepper) {
  using Outcome = Stepper::Outcome;
  if (problem.job.parameters == 0) return Termination::converged;
  Gauge gauge(problem);
  Point here = problem.evaluate(problem.theta());
  Outcome outcome = Outcome::done;
  while (here.value < infinity) {
    outcome = stepper.step(here, gauge.scales(here.theta, outcome == Outcome::overshot));
    if (outcome == Outcome::stopped) return Termination::stopped;
    const double least_gain = problem.least_gain();
    const bool has_arrived = least_gain > 0 && gauge.is_within(here, least_gain);
    if (has_arrived) settle_on_kinks(problem, gauge, here);
    const Problem::Reply reply = problem.report(here);
    if (reply == Problem::Reply::stop) return has_arrived ? Termination::converged : Termination::stopped;
    if (reply == Problem::Reply::moved) {
      stepper.forget();
    } else if (has_arrived && problem.least_gain() >= least_gain) {
      return Termination::converged;
    } else if (outcome == Outcome::stuck && problem.least_gain() > 0) {
      break;
    }
    if (!problem.has_iterations_left() && here.value < infinity)
      return gauge.is_within(here, problem.negligible_gain()) ? Termination::converged : Termination::iteration_limit;
  }
  return Termination::stalled;
}

Option rate_option(std::string summary) {
  return {.name = "rate", .summary = std::move(summary), .lowest = 1e-12, .highest = 1e6};
}

}  // namespace gdm::plugins
