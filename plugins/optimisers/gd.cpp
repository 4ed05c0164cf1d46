#include <gdm/plugin.hpp>
#include <utility>

#include "shared/first_order.hpp"

namespace gdm::plugins {
namespace {

constexpr Limits limits{.iterations = 20000, .tolerance = 1e-10};

/// FISTA (Beck and Teboulle 2009) with backtracking, restarted when the objective rises (O'Donoghue and Candes 2015).
class GradientSteps final : public Stepper {
 public:
  explicit GradientSteps(Problem& problem) : problem_(problem) {}

  Outcome step(Point& here, const VectorXd& scales) override {
    if (const double rate = problem_.options.number("rate", 0); rate > 0) {
      const VectorXd steps = VectorXd::Constant(scales.size(), rate / problem_.weight);
      here = problem_.evaluate(problem_.kinks.proximal_step(here.theta, here.gradient, steps));
      if (here.value == infinity) problem_.blame_rate();
      forget();
      return Outcome::done;
    }
    const double length = length_;
    Point next{.value = infinity};
    if (run_ > 0) next = search(problem_.evaluate(here.theta + run_ / (run_ + 3) * (here.theta - before_)), scales);
    if (next.value > here.value) {
      forget();
      next = search(here, scales);
    }
    if (next.value == infinity || next.theta == here.theta) {
      length_ = 1;
      return Outcome::stuck;
    }
    ++run_;
    before_ = std::exchange(here, std::move(next)).theta;
    return length_ < length ? Outcome::overshot : Outcome::done;
  }

  void forget() override { run_ = 0; }

 private:
  /// Halves the step until the objective lies below the parabola that the step assumes.
  Point search(const Point& from, const VectorXd& scales) {
    length_ *= 1.1;
    for (int trial = 0; trial < 60 && from.value < infinity; ++trial, length_ /= 2) {
      Point next = problem_.evaluate(problem_.kinks.proximal_step(from.theta, from.gradient, length_ * scales));
      const VectorXd move = next.theta - from.theta;
      const double bound =
          move.dot(from.gradient + move.cwiseQuotient(scales) / (2 * length_)) + problem_.kinks.rise(from.theta, move);
      if (next.value - from.value <= bound + 1e-14 * std::abs(from.value)) return next;
    }
    return {.value = infinity};
  }

  Problem& problem_;
  double length_ = 1;
  double run_ = 0;  // steps since the last restart
  VectorXd before_;
};

struct GradientDescent final : Optimiser {
  [[nodiscard]] Description describe() const override {
    Description description{.name = "gd",
                            .summary = "accelerated gradient descent on all the rows",
                            .options = stopping_options(limits.iterations, limits.tolerance)};
    description.options.push_back(rate_option("a fixed step on the mean loss of a row, without acceleration"));
    return description;
  }

  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 0 : 2; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    Problem problem(dynamic_cast<Smooth&>(objective), limits, options, monitor);
    GradientSteps steps(problem);
    return iterate(problem, steps);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::GradientDescent)
