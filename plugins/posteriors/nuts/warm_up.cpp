#include "warm_up.hpp"

#include <algorithm>

namespace gdm::plugins {
namespace {

constexpr int first_window = 25;
constexpr int last_window = 400;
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

  /// Windows that double, between a stretch to reach the bulk and one to settle the step.
  double of_length(int length) {
    const int opening = std::min(75, length * 3 / 20);
    int left = length - opening - std::max(length / 5, 20);
    if (left < first_window) {
      left = 0;
    } else {
      adapt_step(opening, usual_target);
      length -= opening + left;
    }
    for (int window = first_window; left > 0; window *= 2) {
      if (left < 3 * window) window = left;
      adapt_metric(window);
      left -= window;
    }
    adapt_step(length, careful_target);
    return step_;
  }

  /// Ends as soon as the longest step proves safe, or else when the metric has settled.
  double as_needed() {
    adapt_step(first_window, usual_target);
    for (int window = first_window; window <= last_window; window *= 2) {
      if (longest_step_is_safe()) return longest_step;
      if (adapt_metric(window) < 0.1 && window >= 100) break;
    }
    adapt_step(75, careful_target);
    if (!target_) shorten_step_until_safe();
    return step_;
  }

 private:
  struct Trial {
    double acceptance = 0;
    double worst_error = 0;
  };

  /// Each chain finds its own step, so that one in a narrow place can leave it. They are pooled at the end.
  void adapt_step(int length, double unwritten_target, std::vector<Scatter>* scatters = nullptr) {
    std::vector<DualAveraging> searches(ensemble_.size(), {step_, target_.value_or(unwritten_target)});
    ensemble_.run(length, [&](int number, Chain& chain) {
      searches[number].learn(chain.advance(searches[number].step()).acceptance);
      if (scatters != nullptr) (*scatters)[number].add(chain.point().z, chain.point().gradient);
    });
    double sum = 0;
    for (const DualAveraging& search : searches) sum += search.mean_log_step();
    step_ = std::exp(sum / ensemble_.size());
  }

  /// Returns the size of the change.
  double adapt_metric(int length) {
    std::vector<Scatter> scatters(ensemble_.size(), Scatter(ensemble_.metric()));
    adapt_step(length, usual_target, &scatters);
    if (ensemble_.stopped()) return 0;
    for (int number = 1; number < ensemble_.size(); ++number) scatters[0].merge(scatters[number]);
    return ensemble_.improve_metric(scatters[0]);
  }

  /// At least `transitions` in all, shared among the chains.
  Trial try_step(double step, int transitions) {
    const int length = std::max(first_window, transitions / ensemble_.size());
    std::vector<Trial> trials(ensemble_.size());
    ensemble_.run(length, [&](int number, Chain& chain) {
      const Transition transition = chain.advance(step);
      trials[number].acceptance += transition.acceptance;
      trials[number].worst_error = std::max(trials[number].worst_error, transition.worst_error);
    });
    Trial all;
    for (const Trial& trial : trials) {
      all.acceptance += trial.acceptance / (length * ensemble_.size());
      all.worst_error = std::max(all.worst_error, trial.worst_error);
    }
    return all;
  }

  bool longest_step_is_safe() {
    if (step_ < 0.8 * longest_step) return false;
    const Trial trial = try_step(longest_step, 200);
    return trial.acceptance >= target_.value_or(usual_target) && trial.worst_error < 4;
  }

  /// A mean acceptance hides rare narrow places. Large errors in a short run foretell divergences in a long one.
  void shorten_step_until_safe() {
    for (int attempt = 0; attempt < 3 && try_step(step_, 400).worst_error > 5; ++attempt) step_ *= 0.7;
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
