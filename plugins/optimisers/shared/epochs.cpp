#include "epochs.hpp"

#include <bit>
#include <boost/random/uniform_int_distribution.hpp>
#include <gdm/random.hpp>
#include <numeric>
#include <utility>

#include "first_order.hpp"

namespace gdm::plugins {
namespace {

constexpr Limits limits{.iterations = 10000, .tolerance = 1e-7};

class Epochs final : public Stepper {
 public:
  Epochs(Problem& problem, Scaling& scaling)
      : problem_(problem),
        scaling_(scaling),
        rate_(scaling.first_rate()),
        velocity_(VectorXd::Zero(problem.job.parameters)) {}

  /// Without a written rate, an epoch that raises the objective is undone and the rate falls; otherwise it rises.
  Outcome step(Point& here, const VectorXd& scales) override {
    const bool adapts = written_rate() == 0;
    scaling_.begin_epoch(adapts ? std::optional<VectorXd>((problem_.weight * scales).cwiseInverse()) : std::nullopt);
    was_moved_ = false;
    VectorXd theta = here.theta;
    const Outcome outcome = run_batches(here, theta);
    if (outcome == Outcome::stopped) return outcome;
    Point next = outcome == Outcome::done ? problem_.evaluate(theta) : Point{.value = infinity};
    const double gain = here.value - next.value;
    if (written_rate() > 0 && next.value == infinity) problem_.blame_rate();
    if (was_moved_ && next.value == infinity) return Outcome::stuck;
    // Once the batches' noise outweighs the progress, it is worth a second gradient for each batch to cancel it.
    if (next.value < infinity && (epochs_ > 2 || gain < 1e-2 * problem_.weight)) cancels_noise_ = true;
    if (adapts && !was_moved_ && written_rate() == 0 && gain < -1e-14 * std::abs(here.value)) {
      rate_ *= next.value < infinity ? 0.5 : 0.2;
      scaling_.undo_epoch();
      forget();
      return rate_ < 1e-14 ? Outcome::stuck : Outcome::overshot;
    }
    if (adapts) rate_ = std::min(1.15 * rate_, 100.0);
    here = std::move(next);
    return Outcome::done;
  }

  void forget() override {
    velocity_.setZero();
    filled_ = 0;
  }

 private:
  [[nodiscard]] double written_rate() const { return problem_.options.number("rate", 0); }

  /// Without a written rate, `theta` ends as the mean over the later half of the batches (Polyak and Juditsky 1992).
  Outcome run_batches(const Point& anchor, VectorXd& theta) {
    const std::int64_t rows = problem_.job.rows;
    const std::int64_t size = batch_size(problem_, 16);
    const std::int64_t batches = std::max<std::int64_t>((rows + size - 1) / size, 1);
    VectorXd mean = theta;
    double averaged = 0;
    std::int64_t done = 0;
    for (const std::int64_t index : shuffled_batches(problem_, batches, epochs_++)) {
      const std::int64_t count = std::min(size, rows - index * size);
      const Point batch = problem_.evaluate_batch(theta, index * size, count);
      if (batch.value == infinity) return Outcome::overshot;
      VectorXd gradient = batch.gradient;
      // SVRG (Johnson and Zhang 2013): the batch's error at the epoch's start is nearly its error here.
      if (cancels_noise_ && batches > 1)
        gradient += anchor.gradient - problem_.evaluate_batch(anchor.theta, index * size, count).gradient;
      const double share = rows == 0 ? 1 : static_cast<double>(count) / static_cast<double>(size);
      move(theta, gradient, scaling_.steps(share / problem_.weight * batch.gradient), share);

      const Problem::Reply reply = problem_.report_batch(theta, batch.value);
      if (reply == Problem::Reply::stop) return Outcome::stopped;
      if (reply == Problem::Reply::moved) was_moved_ = true;
      problem_.set_theta(anchor.theta);  // the objective may expect its own theta to be valid
      if (2 * ++done > batches) mean += (theta - mean) / ++averaged;
    }
    if (batches >= 16 && written_rate() == 0 && !was_moved_) theta = problem_.kinks.with_zeros_of(theta, mean);
    return Outcome::done;
  }

  /// The velocity is a running mean of the gradients, in which a short last batch counts for its `share` of a full one.
  void move(VectorXd& theta, const VectorXd& gradient, const VectorXd& steps, double share) {
    const double renewed = share * (1 - problem_.options.number("momentum", usual_momentum));
    velocity_ += renewed * (gradient - velocity_);
    filled_ += renewed * (1 - filled_);
    const double written = written_rate();
    VectorXd lengths = share * (written > 0 ? written : rate_) / problem_.weight * steps;
    // A step of 1 is long for a standardised theta, and under an exp link a longer one can overflow.
    if (written == 0) lengths = lengths.cwiseMin(filled_ * velocity_.cwiseAbs().cwiseMax(1e-100).cwiseInverse());
    theta = problem_.kinks.proximal_step(theta, velocity_ / filled_, lengths);
  }

  Problem& problem_;
  Scaling& scaling_;
  double rate_;  // unless one is written
  VectorXd velocity_;
  double filled_ = 0;  // the total weight of the gradients in the velocity
  std::uint64_t epochs_ = 0;
  bool cancels_noise_ = false;
  bool was_moved_ = false;  // by a hook, in this epoch
};

}  // namespace

std::int64_t batch_size(const Problem& problem, int least) {
  const std::int64_t rows = std::max<std::int64_t>(problem.job.rows, 1);
  const auto usual = std::clamp<std::uint64_t>(std::bit_floor<std::uint64_t>(rows / 64), least, block_rows);
  const double size = problem.options.number("batch", static_cast<double>(usual));
  return static_cast<std::int64_t>(std::clamp(size, 1.0, static_cast<double>(rows)));
}

std::vector<std::int64_t> shuffled_batches(const Problem& problem, std::int64_t batches, std::uint64_t epoch) {
  std::vector<std::int64_t> order(batches);
  std::iota(order.begin(), order.end(), 0);
  Random random(problem.job.seed, epoch);
  // std::shuffle differs between standard libraries.
  for (std::int64_t i = 1; i < batches; ++i)
    std::swap(order[i], order[boost::random::uniform_int_distribution<std::int64_t>(0, i)(random)]);
  return order;
}

std::vector<Option> epoch_options() {
  std::vector<Option> options = stopping_options(limits.iterations, limits.tolerance);
  options.push_back(rate_option("a fixed step on the mean loss of a row; by default it adapts"));
  options.push_back({.name = "batch",
                     .type = Option::Type::whole,
                     .summary = "the rows for each step; by default from 16 to 256, by the table's size",
                     .lowest = 1,
                     .highest = 1e12});
  options.push_back({.name = "momentum",
                     .summary = "the share of the last step's direction that the next one keeps",
                     .highest = 0.9999,
                     .fallback = usual_momentum});
  return options;
}

Termination run_epochs(Smooth& objective, Scaling& scaling, const Options& options, Monitor& monitor) {
  Problem problem(objective, limits, options, monitor);
  Epochs epochs(problem, scaling);
  return iterate(problem, epochs);
}

}  // namespace gdm::plugins
