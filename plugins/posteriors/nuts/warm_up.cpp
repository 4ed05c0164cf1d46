#include "warm_up.hpp"

#include <algorithm>

namespace gdm::plugins {
namespace {

constexpr int first_window = 25;
constexpr int last_window = 400;
constexpr int step_trials = 3;
/// A metric is good enough if no direction is out by this factor.
constexpr double tolerable_factor = 1.3;
constexpr double usual_target = 0.8;
constexpr double careful_target = 0.9;

/// Finds the step size that gives a target acceptance (Hoffman and Gelman 2014, section 3.2).
class DualAveraging {
 public:
  DualAveraging(double step, double target) : target_(target), anchor_(std::log(step)), now_(anchor_), mean_(anchor_) {}

  void learn(double acceptance) {
    ++count_;
    shortfall_ += (target_ - acceptance - shortfall_) / (count_ + 10);
    now_ = std::clamp(anchor_ - std::sqrt(count_) * shortfall_ / 0.1, -100.0, std::log(longest_step));
    mean_ += (now_ - mean_) * std::pow(count_, -0.75);
  }

  [[nodiscard]] double step() const { return std::exp(now_); }
  [[nodiscard]] double mean_log_step() const { return mean_; }

 private:
  double target_;
  double anchor_;
  double now_;
  double mean_;
  double count_ = 0;
  double shortfall_ = 0;
};

class WarmUp {
 public:
  WarmUp(Ensemble& ensemble, std::optional<double> target) : ensemble_(ensemble), target_(target) {}

  /// Windows that double, between a stretch to reach the bulk and one to settle the step. A short warm-up keeps the
  /// first metric.
  double of_length(int length) {
    const int opening = std::min({50, length / 10, length - 20});
    const int trial = target_ || length < 250 ? 0 : length / 12;
    const int closing = std::clamp(length / 8, 20, 200);
    int left = length - opening - closing - step_trials * trial;
    adapt_step(opening, usual_target);
    for (int window = first_window; left >= window; window *= 2) {
      if (left < 3 * window) window = left;
      adapt_metric(window);
      left -= window;
    }
    adapt_step(left + closing, careful_target);
    shorten_unsafe_step(trial);
    return step_;
  }

  /// Ends as soon as the posterior proves nearly a standard normal, or else when the metric has settled.
  double as_needed() {
    adapt_step(first_window, usual_target);
    for (int window = first_window; window <= last_window; window *= 2) {
      if (is_nearly_standard_normal()) return longest_step;
      if (adapt_metric(window) < tolerable_factor && window >= 100) break;
    }
    adapt_step(75, careful_target);
    if (!target_) shorten_unsafe_step(trial_length());
    return step_;
  }

 private:
  struct Trial {
    double acceptance = 0;
    double worst_error = 0;
  };

  using Scatters = std::vector<Scatter>;  // one for each chain

  [[nodiscard]] Scatters new_scatters() const {
    Scatters scatters(ensemble_.size(), Scatter(ensemble_.metric()));
    return scatters;
  }

  static Correction pooled(Scatters scatters) {
    for (const Scatter& other : std::span(scatters).subspan(1)) scatters[0].merge(other);
    return scatters[0].correction();
  }

  /// Each chain finds its own step, so that one in a narrow place can leave it. They are pooled at the end.
  void adapt_step(int length, double unwritten_target, std::span<Scatter> scatters = {}) {
    std::vector<DualAveraging> searches(ensemble_.size(), {step_, target_.value_or(unwritten_target)});
    ensemble_.run(length, [&](int number, Chain& chain) {
      searches[number].learn(chain.advance(searches[number].step()).acceptance);
      if (!scatters.empty()) scatters[number].add(chain.point().z, chain.point().gradient);
    });
    double sum = 0;
    for (const DualAveraging& search : searches) sum += search.mean_log_step();
    step_ = std::exp(sum / ensemble_.size());
  }

  /// Returns `Correction::factor`.
  double adapt_metric(int length) {
    Scatters scatters = new_scatters();
    adapt_step(length, usual_target, scatters);
    if (ensemble_.stopped()) return 1;
    Correction correction = pooled(std::move(scatters));
    const double factor = correction.factor;
    ensemble_.correct_metric(std::move(correction));
    return factor;
  }

  [[nodiscard]] int trial_length() const { return std::max(first_window, 200 / ensemble_.size()); }

  Trial try_step(double step, int length, std::span<Scatter> scatters = {}) {
    std::vector<Trial> trials(ensemble_.size());
    ensemble_.run(length, [&](int number, Chain& chain) {
      const Transition transition = chain.advance(step);
      trials[number].acceptance += transition.acceptance;
      trials[number].worst_error = std::max(trials[number].worst_error, transition.worst_error);
      if (!scatters.empty()) scatters[number].add(chain.point().z, chain.point().gradient);
    });
    Trial all;
    for (const Trial& trial : trials) {
      all.acceptance += trial.acceptance / (length * ensemble_.size());
      all.worst_error = std::max(all.worst_error, trial.worst_error);
    }
    return all;
  }

  /// Acceptance alone would overlook one direction that is much wider than the metric says.
  bool is_nearly_standard_normal() {
    if (step_ < 0.8 * longest_step) return false;
    Scatters scatters = new_scatters();
    const Trial trial = try_step(longest_step, trial_length(), scatters);
    return trial.acceptance >= target_.value_or(usual_target) && trial.worst_error < 4 &&
           pooled(std::move(scatters)).factor < tolerable_factor;
  }

  /// A mean acceptance hides rare narrow places. Large errors in a short run foretell divergences in a long one.
  void shorten_unsafe_step(int length) {
    for (int trial = 0; trial < step_trials && length > 0; ++trial) {
      if (try_step(step_, length).worst_error > 5) step_ *= 0.7;
    }
  }

  Ensemble& ensemble_;
  std::optional<double> target_;
  double step_ = longest_step;
};

}  // namespace

double warm_up(Ensemble& ensemble, const WarmUpRequest& request) {
  WarmUp schedule(ensemble, request.target);
  return request.length ? schedule.of_length(*request.length) : schedule.as_needed();
}

}  // namespace gdm::plugins
