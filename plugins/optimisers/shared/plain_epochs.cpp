#include "plain_epochs.hpp"

#include "epochs.hpp"

namespace gdm::plugins {
namespace {

constexpr Limits limits{.iterations = 1000, .tolerance = 1e-4};
constexpr int idle_epochs = 12;       // without a gain, after which the fit has converged
constexpr int epochs_for_a_rate = 4;  // without a gain, after which the rate is halved

class PlainEpochs {
 public:
  PlainEpochs(Smooth& objective, Plain method, const Options& options, Monitor& monitor)
      : objective_(objective),
        monitor_(monitor),
        problem_(objective, limits, options, monitor),
        method_(method),
        rate_(method == Plain::adam ? 0.003 : 0.03),
        theta_(objective.theta().data(), problem_.job.parameters),
        velocity_(VectorXd::Zero(theta_.size())),
        squares_(velocity_) {}

  Termination run() {
    double best = infinity;
    for (int idle = 0; problem_.has_iterations_left();) {
      const VectorXd start = theta_;
      const std::optional<double> loss = epoch();
      if (!loss) return Termination::stopped;
      if (*loss == infinity) {
        if (written_rate() > 0) problem_.blame_rate();
        theta_ = start;
        forget();
        rate_ /= 4;
        if (rate_ < 1e-12) return Termination::stalled;
        continue;
      }
      if (!problem_.report(*loss)) return Termination::stopped;
      idle = *loss < best - std::max(problem_.least_gain(), 0.0) ? 0 : idle + 1;
      best = std::min(best, *loss);
      if (idle >= idle_epochs && problem_.least_gain() > 0) return Termination::converged;
      if (idle > 0 && idle % epochs_for_a_rate == 0) rate_ /= 2;
    }
    return Termination::iteration_limit;
  }

 private:
  [[nodiscard]] double written_rate() const { return problem_.options.number("rate", 0); }

  /// The mean of the batches' objectives; none if a hook stops the fit. Without a written rate, theta ends as its mean
  /// over the later half of the batches, unless a hook has moved it.
  std::optional<double> epoch() {
    const std::int64_t rows = std::max<std::int64_t>(problem_.job.rows, 1);
    const std::int64_t size = batch_size(problem_, 32);
    const std::int64_t batches = (rows + size - 1) / size;
    bool averages = batches >= 16 && written_rate() == 0;
    VectorXd sum = VectorXd::Zero(theta_.size());
    double loss = 0;
    for (std::int64_t done = 0; const std::int64_t index : shuffled_batches(problem_, batches, epochs_++)) {
      const std::int64_t count = std::min(size, rows - index * size);
      objective_.evaluate_batch(objective_.theta(), index * size, count, batch_);
      if (!std::isfinite(batch_.value)) return infinity;
      loss += batch_.value * static_cast<double>(count) / static_cast<double>(rows);
      move(static_cast<double>(count) / static_cast<double>(size));
      if (averages) unmoved_ = theta_;
      if (!monitor_.proceed_after_batch(batch_.value)) return std::nullopt;
      averages = averages && unmoved_ == theta_;
      if (averages && 2 * ++done > batches) sum += theta_;
    }
    const std::int64_t averaged = batches - batches / 2;
    if (averages) theta_ = problem_.kinks.with_zeros_of(theta_, sum / static_cast<double>(averaged));
    return loss;
  }

  /// A short last batch counts for its `share` of a full one.
  void move(double share) {
    constexpr double renewed_squares = 0.001;
    constexpr double tiny = 1e-30;  // keeps the moments of an idle weight from the slow subnormal numbers
    const double renewed = 1 - problem_.options.number("momentum", usual_momentum);
    filled_ += renewed * (1 - filled_);
    filled_squares_ += renewed_squares * (1 - filled_squares_);
    const double rate = written_rate() > 0 ? written_rate() : rate_;
    const double root = std::sqrt(filled_squares_);
    const double length = rate / filled_ * (method_ == Plain::adam ? root : 1);
    const double factor = share / problem_.weight;
    const Kinks& kinks = problem_.kinks;
    if (!kinks.empty()) VectorXd::Map(batch_.gradient.data(), theta_.size()) -= kinks.gradient(theta_);

    double* __restrict theta = theta_.data();
    double* __restrict velocity = velocity_.data();
    double* __restrict squares = squares_.data();
    double* __restrict slopes = batch_.gradient.data();  // which then hold each element's length of step
    const bool scales = method_ == Plain::adam;
    for (Eigen::Index i = 0, size = theta_.size(); i < size; ++i) {
      const double slope = factor * slopes[i] + tiny;
      velocity[i] += renewed * (slope - velocity[i]);
      squares[i] += renewed_squares * (slope * slope - squares[i]);
      slopes[i] = scales ? length / (std::sqrt(squares[i]) + 1e-8 * root) : length;
      theta[i] -= slopes[i] * velocity[i];
    }
    for (Eigen::Index i = 0; i < theta_.size() && !kinks.empty(); ++i)
      theta[i] = kinks.shrink(i, theta[i], slopes[i] * filled_ * factor);
  }

  void forget() {
    velocity_.setZero();
    squares_.setZero();
    filled_ = filled_squares_ = 0;
  }

  Smooth& objective_;
  Monitor& monitor_;
  Problem problem_;
  Plain method_;
  double rate_;  // unless one is written
  Eigen::Map<VectorXd> theta_;
  VectorXd unmoved_;
  VectorXd velocity_;  // the running mean of the gradients
  VectorXd squares_;   // and of their squares
  double filled_ = 0;  // the total weight of the gradients in each
  double filled_squares_ = 0;
  std::uint64_t epochs_ = 0;
  Evaluation batch_;
};

}  // namespace

Termination run_plain_epochs(Smooth& objective, Plain method, const Options& options, Monitor& monitor) {
  return PlainEpochs(objective, method, options, monitor).run();
}

}  // namespace gdm::plugins
