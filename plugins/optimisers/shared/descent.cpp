#include "descent.hpp"

#include <deque>
#include <gdm/block_cholesky.hpp>

namespace gdm::plugins {
namespace {

using Eigen::VectorXd;

constexpr std::size_t memory = 12;
/// Newton's method keeps its Hessian while each step cuts the gain still to come to less than this share.
constexpr double good_progress = 0.3;
/// Below this many multiplications, a Hessian is not worth saving.
constexpr double cheap_hessian = 3e7;

struct Point {
  VectorXd theta;
  double value = 0;
  VectorXd gradient;
};

class Descent {
 public:
  Descent(Smooth& objective, Order order)
      : objective_(objective),
        job_(objective.job()),
        order_(order),
        sides_(objective.blocks(order)),
        sample_(sampling_interval(job_.rows, std::ranges::max(sides_), order)),
        theta_(objective.theta().data(), job_.parameters),
        start_(theta_) {}

  /// Many rows say little more than a sample about where to start, and its curvature then serves for all of them.
  void warm_up() {
    if (sample_ == 1 || job_.rows / sample_ < 16 * job_.largest_block) return;
    every_ = sample_;
    const double noise = static_cast<double>(job_.parameters * sample_) * objective_.row_weight();
    run(order_ == Order::hessian ? 12 : 30, noise / 100, nullptr);
    every_ = 1;
  }

  /// Stops when the gain that the next step promises is at most `least_gain`.
  Termination run(int iterations, double least_gain, Monitor* monitor) {
    here_ = evaluate(theta_, !has_curvature_ && order_ == Order::hessian);
    if (!has_curvature_) refresh();
    if (here_.value == infinity) return Termination::stalled;
    if (every_ == 1 && sample_ > 1) pairs_.clear();
    last_gain_ = infinity;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      VectorXd step = direction();
      if (needs_curvature(gain(step), least_gain)) {
        refresh();
        step = direction();
      }
      last_gain_ = gain(step);
      const bool is_last = last_gain_ <= least_gain;
      if (is_last) {
        // So near the minimum the step is safe, and the objective too flat to test it.
        here_.theta += step;
        here_.value -= last_gain_;
      } else if (!search(step) && !(retry_with_fresh_curvature()) && least_gain >= 0) {
        return Termination::stalled;
      }
      theta_ = here_.theta;
      if (monitor != nullptr && !monitor->proceed(here_.value))
        return is_last ? Termination::converged : Termination::stopped;
      if (is_last) return Termination::converged;
    }
    return Termination::iteration_limit;
  }

  [[nodiscard]] double remaining_gain() const { return gain(direction()); }

 private:
  [[nodiscard]] double gain(const VectorXd& step) const { return -step.dot(here_.gradient) / 2; }
  [[nodiscard]] bool curvature_is_cheap() const {
    return static_cast<double>(job_.rows) / every_ * static_cast<double>(job_.parameters) * std::ranges::max(sides_) <
           cheap_hessian;
  }

  /// On a sample, a unit pull towards the start keeps in place whatever the sample says nothing about.
  [[nodiscard]] double pull(int every) const { return every == 1 ? 0 : every * objective_.row_weight(); }

  Point evaluate(const VectorXd& theta, bool with_curvature, int every = 0) {
    every = every == 0 ? every_ : every;
    objective_.evaluate({theta.data(), static_cast<std::size_t>(theta.size())},
                        with_curvature ? order_ : Order::gradient, every, evaluation_);
    const VectorXd moved = theta - start_;
    Point point{.theta = theta,
                .value = evaluation_.value + pull(every) * moved.squaredNorm() / 2,
                .gradient = Eigen::Map<VectorXd>(evaluation_.gradient.data(), theta.size()) + pull(every) * moved};
    if (with_curvature) factorise(pull(every));
    return point;
  }

  void factorise(double extra_diagonal) {
    double* block = evaluation_.curvature.data();
    for (const Eigen::Index side : sides_) {
      Eigen::Map<Eigen::MatrixXd>(block, side, side).diagonal().array() += extra_diagonal;
      block += side * side;
    }
    curvature_ = BlockCholesky(sides_, std::move(evaluation_.curvature));
    has_curvature_ = true;
    age_ = 0;
    if (order_ == Order::hessian) pairs_.clear();
  }

  [[nodiscard]] bool needs_curvature(double gain_now, double least_gain) const {
    if (age_ == 0) return false;
    if (order_ != Order::hessian) return age_ >= lifetime_ && gain_now > least_gain;
    return curvature_is_cheap() || !(gain_now < good_progress * last_gain_);
  }

  /// An approximate curvature is renewed ever more rarely, and from a sample if it has dense blocks to pay for.
  void refresh() {
    const bool sampled = order_ != Order::hessian && std::ssize(sides_) * 8 < job_.parameters && lifetime_ < 128;
    evaluate(here_.theta, true, sampled ? sample_ : every_);
    lifetime_ *= 3;
  }

  bool retry_with_fresh_curvature() {
    if (age_ == 0 && pairs_.empty()) return false;
    pairs_.clear();
    evaluate(here_.theta, true);
    return search(direction());
  }

  /// The two-loop recursion.
  [[nodiscard]] VectorXd direction() const {
    VectorXd step = -here_.gradient;
    std::vector<double> shares(pairs_.size());
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      shares[i] = pairs_[i].moved.dot(step) / pairs_[i].product;
      step -= shares[i] * pairs_[i].turned;
    }
    curvature_.solve_in_place(step);
    if (order_ != Order::hessian && !pairs_.empty()) {
      VectorXd solved = pairs_.back().turned;
      curvature_.solve_in_place(solved);
      step *= pairs_.back().product / solved.dot(pairs_.back().turned);
    }
    for (std::size_t i = 0; i < pairs_.size(); ++i)
      step += (shares[i] - pairs_[i].turned.dot(step) / pairs_[i].product) * pairs_[i].moved;
    return step;
  }

  /// Backtracks to Armijo's condition, with an allowance for the rounding error of the sum.
  bool search(const VectorXd& step) {
    const double slope = step.dot(here_.gradient);
    const double rounding = 1e-14 * std::abs(here_.value);
    double length = std::min(1.0, 1e4 / step.lpNorm<Eigen::Infinity>());
    for (int trial = 0; trial < 40 && slope < 0; ++trial) {
      Point next = evaluate(here_.theta + length * step, false);
      const double rise = next.value - here_.value;
      if (rise <= 1e-4 * length * slope + (trial == 0 ? rounding : 0)) {
        remember(next);
        here_ = std::move(next);
        ++age_;
        return true;
      }
      length *= std::clamp(-slope * length / (2 * (rise - slope * length)), 0.1, 0.5);  // the minimum of a parabola
    }
    return false;
  }

  void remember(const Point& next) {
    Pair pair{.moved = next.theta - here_.theta, .turned = next.gradient - here_.gradient};
    pair.product = pair.moved.dot(pair.turned);
    if (!(pair.product > 1e-12 * pair.moved.norm() * pair.turned.norm())) return;
    if (pairs_.size() == memory) pairs_.pop_front();
    pairs_.push_back(std::move(pair));
  }

  struct Pair {
    VectorXd moved;
    VectorXd turned;  // the change in the gradient
    double product = 0;
  };

  Smooth& objective_;
  Job job_;
  Order order_;
  std::vector<int> sides_;
  int sample_;
  int every_ = 1;
  Eigen::Map<VectorXd> theta_;
  VectorXd start_;
  Evaluation evaluation_;
  Point here_;
  BlockCholesky curvature_;
  bool has_curvature_ = false;
  int age_ = 0;  // steps since the curvature was taken
  int lifetime_ = 3;
  double last_gain_ = infinity;
  std::deque<Pair> pairs_;
};

}  // namespace

Termination descend(Smooth& objective, const DescentPolicy& defaults, const Options& options, Monitor& monitor) {
  const double weight = objective.row_weight() * static_cast<double>(objective.job().rows);
  const double tolerance = options.number("tolerance", defaults.tolerance);
  Descent descent(objective, defaults.curvature);
  if (std::ranges::all_of(objective.theta(), [](double x) { return x == 0; })) descent.warm_up();
  const Termination end = descent.run(static_cast<int>(options.number("iterations", defaults.iterations)),
                                      tolerance > 0 ? tolerance * weight : -1, &monitor);
  const bool is_there = end == Termination::iteration_limit &&
                        descent.remaining_gain() <= std::max(tolerance, defaults.tolerance) * weight;
  return is_there ? Termination::converged : end;
}

}  // namespace gdm::plugins
