#include "problem.hpp"

#include <utility>

namespace gdm::plugins {
namespace {

std::span<const double> span_of(const VectorXd& theta) {
  return {theta.data(), static_cast<std::size_t>(theta.size())};
}

double total_weight(const Smooth& objective, std::int64_t rows) {
  const double total = objective.row_weight() * static_cast<double>(rows);
  return total > 0 ? total : 1;
}

}  // namespace

Problem::Problem(Smooth& objective, Limits defaults, const Options& written, Monitor& monitor)
    : job(objective.job()),
      kinks(objective.kinks()),
      options(written),
      weight(total_weight(objective, job.rows)),
      row_weight(weight / static_cast<double>(std::max<std::int64_t>(job.rows, 1))),
      objective_(objective),
      defaults_(defaults),
      monitor_(monitor) {}

VectorXd Problem::theta() const { return VectorXd::Map(objective_.theta().data(), job.parameters); }

void Problem::set_theta(const VectorXd& theta) { VectorXd::Map(objective_.theta().data(), job.parameters) = theta; }

Point Problem::evaluate(const VectorXd& theta, int every) {
  objective_.evaluate(span_of(theta), Order::gradient, every, evaluation_);
  return point_at(theta);
}

Point Problem::evaluate(const VectorXd& theta, Order order, int every, Curvature& curvature) {
  objective_.evaluate(span_of(theta), order, every, evaluation_);
  if (evaluation_.value < infinity) {
    curvature = Curvature(blocks(order), std::exchange(evaluation_.curvature, {}));
  } else {
    curvature = Curvature(VectorXd::Constant(theta.size(), weight));
  }
  return point_at(theta);
}

Point Problem::evaluate_batch(const VectorXd& theta, std::int64_t first, std::int64_t count) {
  if (count == job.rows) return evaluate(theta);
  objective_.evaluate_batch(span_of(theta), first, count, evaluation_);
  return point_at(theta);
}

Point Problem::point_at(const VectorXd& theta) const {
  if (!std::isfinite(evaluation_.value))
    return {.theta = theta, .value = infinity, .gradient = VectorXd::Zero(theta.size())};
  Point point{
      .theta = theta, .value = evaluation_.value, .gradient = VectorXd::Map(evaluation_.gradient.data(), theta.size())};
  if (!kinks.empty()) point.gradient -= kinks.gradient(theta);
  return point;
}

bool Problem::has_iterations_left() const {
  return static_cast<double>(iterations_) < options.number("iterations", defaults_.iterations);
}

double Problem::least_gain() const {
  // A gain of 1e-7 for each parameter is a step of about 0.0005 standard errors in each.
  const double for_a_huge_model =
      job.parameters >= 100'000 ? 1e-7 * static_cast<double>(job.parameters) * row_weight / weight : 0;
  const double tolerance = options.number("tolerance", std::max(defaults_.tolerance, for_a_huge_model));
  return tolerance > 0 ? tolerance * weight : -infinity;
}

double Problem::negligible_gain() const { return std::max(least_gain(), defaults_.tolerance * weight); }

Problem::Reply Problem::report(Point& here) {
  set_theta(here.theta);
  const Reply answer = reply(report(here.value), here.theta);
  if (answer == Reply::moved) here = evaluate(here.theta);
  return answer;
}

bool Problem::report(double value) {
  ++iterations_;
  return monitor_.proceed(value);
}

Problem::Reply Problem::report_batch(VectorXd& theta, double estimate) {
  set_theta(theta);
  return reply(monitor_.proceed_after_batch(estimate), theta);
}

Problem::Reply Problem::reply(bool proceeds, VectorXd& theta) const {
  const bool moved = !std::ranges::equal(objective_.theta(), span_of(theta));
  if (moved) theta = this->theta();
  return !proceeds ? Reply::stop : moved ? Reply::moved : Reply::go_on;
}

void Problem::blame_rate() const {
  throw Error("the fit diverged in iteration " + std::to_string(iterations_ + 1) +
              ", because its steps are too long; lower 'rate', or leave it out");
}

}  // namespace gdm::plugins
