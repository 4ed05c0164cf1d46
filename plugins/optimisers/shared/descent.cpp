#include "descent.hpp"

#include <gdm/block_cholesky.hpp>
#include <utility>

#include "corners.hpp"
#include "local_model.hpp"

namespace gdm::plugins {
namespace {

/// Newton's method keeps its Hessian while each step cuts the gain still to come to less than this share.
constexpr double good_progress = 0.3;
/// Below this many multiplications, a Hessian is not worth saving.
constexpr double cheap_hessian = 3e7;
/// A block costs as much as one gradient for about this many of its columns.
constexpr int columns_per_gradient = 24;

class Descent {
 public:
  Descent(Problem& problem, const DescentPolicy& policy)
      : problem_(problem),
        job_(problem.job),
        is_exact_(policy.curvature == Order::hessian),
        order_(policy.curvature),
        sides_(problem.blocks(order_)),
        largest_side_(std::ranges::max(sides_)),
        sample_(sampling_interval(job_.rows, largest_side_, order_)),
        start_(problem.theta()),
        model_(problem.kinks, policy.solver, !is_exact_) {
    // The few columns that a lasso keeps are often so little correlated that it ends before a large block would pay.
    if (!is_exact_ && !problem.kinks.empty() && largest_side_ > 8 * columns_per_gradient && !curvature_is_cheap())
      steps_on_diagonal_ = largest_side_ / columns_per_gradient;
  }

  Termination run() {
    const bool is_warm = warm_up();
    if (!is_warm || !begin_at(here_.theta, is_least_squares_)) begin_at(start_, true);
    while (here_.value < infinity && problem_.has_iterations_left()) {
      const Progress progress = advance(problem_.least_gain());
      if (meets_corners()) return minimise_with_corners(problem_, here_.theta, order_);
      if (progress == Progress::stuck && problem_.least_gain() > 0) return Termination::stalled;
      const Problem::Reply reply = problem_.report(here_);
      if (reply == Problem::Reply::moved) {
        is_stale_ = true;
      } else if (progress == Progress::arrived && problem_.least_gain() >= least_gain_) {
        return Termination::converged;
      } else if (reply == Problem::Reply::stop) {
        return Termination::stopped;
      } else if (progress == Progress::arrived) {
        here_ = evaluate(here_.theta);
      }
    }
    if (here_.value == infinity) return Termination::stalled;
    return model_.step_from(here_).gain() <= problem_.negligible_gain() ? Termination::converged
                                                                        : Termination::iteration_limit;
  }

 private:
  enum class Progress : std::uint8_t { moved, arrived, stuck };

  /// Many rows say little more than a sample about where to start, and its curvature then serves for all of them.
  bool warm_up() {
    if (sample_ == 1 || job_.rows / sample_ < 16 * job_.largest_block || !start_.isZero(0)) return false;
    every_ = sample_;
    const double noise = static_cast<double>(job_.parameters * sample_) * problem_.row_weight;
    const bool is_valid = begin_at(start_, true);
    for (int left = is_exact_ ? 16 : 30; is_valid && left > 0 && advance(noise / 100) == Progress::moved;) --left;
    every_ = 1;
    return is_valid;
  }

  bool begin_at(const VectorXd& theta, bool with_curvature) {
    const bool in_one_pass = with_curvature && is_exact_;
    here_ = in_one_pass ? take_curvature(theta, every_) : evaluate(theta);
    if (with_curvature && !in_one_pass) refresh();
    model_.secants.clear();
    last_gain_ = infinity;
    late_failures_ = 0;
    return here_.value < infinity;
  }

  /// Arrives when the gain that the next step promises is at most `least_gain`, or is lost in rounding.
  Progress advance(double least_gain) {
    least_gain_ = least_gain;
    if (is_due(least_gain)) refresh();
    Step step = model_.step_from(here_);
    if (age_ > 0 && is_doubtful(step.gain(), least_gain)) {
      is_stale_ = !is_exact_;
      refresh();
      step = model_.step_from(here_);
    }
    // This near the minimum a Hessian would do far better, so this is Fisher's information, and needs the secants.
    if (age_ == 0 && last_gain_ < 0.1 * problem_.row_weight && step.gain() > 0.45 * last_gain_)
      is_scoring_slowly_ = true;
    last_gain_ = step.gain();
    if (std::abs(last_gain_) <= least_gain) {
      // So near the minimum the step is safe, and the objective too flat to test it, unless it is flat far and wide.
      if (step.move.lpNorm<Eigen::Infinity>() > 0.01) {
        search(step);
      } else {
        here_.theta = model_.end_of(here_, step, 1);
        here_.value -= last_gain_;
      }
      return Progress::arrived;
    }
    if (search(step)) return Progress::moved;
    if (age_ > 0 || !model_.secants.empty()) {
      model_.secants.clear();
      steps_on_diagonal_ = 0;
      take_curvature(here_.theta, every_);
      step = model_.step_from(here_);
      if (search(step)) return Progress::moved;
    }
    return least_gain > 0 && std::abs(step.gain()) <= std::max(least_gain, 10 * rounding_) ? Progress::arrived
                                                                                           : Progress::stuck;
  }

  /// Near a smooth minimum Newton's steps succeed, and most others do, so failures there are a reason to look.
  bool meets_corners() {
    if (late_failures_ < (is_exact_ ? 1 : 3) || std::exchange(has_probed_, true)) return false;
    return has_corners(problem_, here_.theta, model_.diagonal());
  }

  [[nodiscard]] bool curvature_is_cheap() const {
    return static_cast<double>(job_.rows) / every_ * static_cast<double>(job_.parameters) * largest_side_ <
           cheap_hessian;
  }

  /// On a sample, a unit pull towards the start keeps in place whatever the sample says nothing about.
  [[nodiscard]] double pull(int every) const { return every == 1 ? 0 : every * problem_.row_weight; }

  [[nodiscard]] Point pulled(Point point, int every) const {
    if (every == 1) return point;
    point.value += pull(every) * (point.theta - start_).squaredNorm() / 2;
    point.gradient += pull(every) * (point.theta - start_);
    return point;
  }

  Point evaluate(const VectorXd& theta) { return pulled(problem_.evaluate(theta, every_), every_); }

  Point take_curvature(const VectorXd& theta, int every) {
    // One block of rows is enough for a diagonal.
    const int read = steps_on_diagonal_ > 0 ? static_cast<int>(job_.rows / block_rows) + 1 : every;
    Curvature curvature;
    Point point = pulled(problem_.evaluate(theta, order_, read, curvature), read);
    curvature.add_to_diagonal(pull(read));
    model_.set_curvature(steps_on_diagonal_ > 0 ? Curvature(curvature.diagonal_sizes()) : std::move(curvature));
    if ((is_exact_ && !is_scoring_slowly_) || is_stale_) model_.secants.clear();
    age_ = 0;
    is_stale_ = false;
    return point;
  }

  [[nodiscard]] bool is_due(double least_gain) const {
    if (is_stale_) return true;
    if (is_exact_) return age_ > 0 && curvature_is_cheap() && (sample_ == 1 || every_ > 1);
    return steps_on_diagonal_ == 0 && age_ >= lifetime_ && last_gain_ > 10 * least_gain;
  }

  [[nodiscard]] bool is_doubtful(double gain, double least_gain) const {
    if (is_exact_) return !(gain < good_progress * last_gain_);
    // One freak secant can inflate an approximate curvature, and so pass for convergence.
    return gain <= least_gain && model_.lone_gains(here_) > 1e3 * least_gain;
  }

  /// An approximate curvature is renewed ever more rarely, and from a sample if it has dense blocks to pay for.
  void refresh() {
    const bool sampled = !is_exact_ && std::ssize(sides_) * 8 < job_.parameters && lifetime_ < 128;
    if (!is_exact_ && !is_stale_) lifetime_ *= 3;
    take_curvature(here_.theta, sampled ? sample_ : every_);
  }

  /// Backtracks to Armijo's condition, with an allowance for the rounding error of the sum.
  bool search(const Step& step) {
    const bool is_late =
        step.gain() < std::min(static_cast<double>(job_.parameters) * problem_.row_weight, 0.2 * problem_.weight);
    double length = std::min(1.0, 1e4 / step.move.lpNorm<Eigen::Infinity>());
    rounding_ = 1e-14 * std::abs(here_.value);
    for (int trial = 0; trial < 40 && step.slope < 0; ++trial) {
      Point next = evaluate(model_.end_of(here_, step, length));
      if (trial > 0 && next.theta == here_.theta) break;
      const double rise = next.value - here_.value;
      const double slope = length * step.slope;
      if (rise <= 1e-4 * slope + (trial == 0 ? rounding_ : 0)) {
        if (length == 1 && !is_late) extend(step, next);
        if (length < 0.3 && !is_late && steps_on_diagonal_ > 0) is_stale_ = true;  // as when a learned sd has shrunk
        move_to(std::move(next));
        return true;
      }
      if (length < 1e-6 && rise < -1e3 * step.slope && rise > -1e3 * slope) rounding_ = std::max(rounding_, rise);
      late_failures_ += is_late ? 1 : 0;
      length *= std::clamp(-slope / (2 * (rise - slope)), 0.1, 0.5);  // the minimum of a parabola
    }
    late_failures_ += 3;
    return false;
  }

  /// Doubles a step that ends nearly as steeply as it began. Fisher's information, for one, lowers a log sd by at most
  /// 0.5, however far it has to go.
  void extend(const Step& step, Point& next) {
    const double steep = (is_exact_ ? 0.6 : 0.9) * step.slope;
    for (int length = 2; length <= 1024 && step.slope + (next.gradient - here_.gradient).dot(step.move) < steep;
         length *= 2) {
      Point further = evaluate(model_.end_of(here_, step, length));
      if (!(further.value < next.value)) return;
      next = std::move(further);
      is_stale_ = true;
    }
  }

  void move_to(Point next) {
    // In least squares one step zeroes the weights' gradient. Secants would then only mix the sd's error into them,
    // and one Hessian of all the rows gives every digit.
    if (steps_++ == 0 && is_exact_ && problem_.kinks.empty()) {
      const auto solved = (next.gradient.array().abs() < 1e-3 * here_.gradient.array().abs()).count();
      is_least_squares_ = 2 * solved >= job_.parameters;
    }
    if (!is_least_squares_) model_.secants.add(next.theta - here_.theta, next.gradient - here_.gradient);
    here_ = std::move(next);
    ++age_;
    if (steps_on_diagonal_ > 0 && --steps_on_diagonal_ == 0) is_stale_ = true;
  }

  Problem& problem_;
  const Job& job_;
  bool is_exact_;
  Order order_;
  std::vector<int> sides_;
  int largest_side_;
  int sample_;
  int every_ = 1;
  VectorXd start_;
  Point here_;

  LocalModel model_;
  int age_ = 0;  // steps since the curvature was taken
  std::int64_t lifetime_ = 3;
  bool is_stale_ = false;
  int steps_on_diagonal_ = 0;  // still to take with the curvature's diagonal alone
  bool is_least_squares_ = false;
  bool is_scoring_slowly_ = false;

  std::int64_t steps_ = 0;
  double last_gain_ = infinity;
  double least_gain_ = 0;  // that the last step was held to
  double rounding_ = 0;    // of the objective, as the last search found it
  int late_failures_ = 0;  // of trial steps near the minimum
  bool has_probed_ = false;
};

}  // namespace

Termination descend(Smooth& objective, const DescentPolicy& defaults, const Options& options, Monitor& monitor) {
  if (objective.theta().empty()) return Termination::converged;
  Problem problem(objective, {.iterations = defaults.iterations, .tolerance = defaults.tolerance}, options, monitor);
  return Descent(problem, defaults).run();
}

}  // namespace gdm::plugins
