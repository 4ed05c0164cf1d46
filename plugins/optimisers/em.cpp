#include <gdm/plugin.hpp>
#include <utility>

namespace gdm::plugins {
namespace {

constexpr int usual_iterations = 10000;
constexpr int usual_restarts = 16;

class ExpectationMaximisation final : public Optimiser {
 public:
  [[nodiscard]] Description describe() const override {
    Description description{.name = "em",
                            .summary = "expectation-maximisation; the default where the rows hide something",
                            .options = stopping_options(usual_iterations)};
    description.options.push_back({.name = "restarts",
                                   .type = Option::Type::whole,
                                   .summary = "the starts to try for a latent variable",
                                   .lowest = 1,
                                   .highest = 1e6,
                                   .fallback = usual_restarts});
    description.options.push_back(
        {.name = "unlabelled", .summary = "the weight of a row without a target", .highest = 1e6, .fallback = 1});
    return description;
  }

  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 8 : 0; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    auto& turns = dynamic_cast<Alternating&>(objective);
    const auto rows = static_cast<double>(turns.job().rows);
    if (const double factor = options.number("unlabelled", 1); factor != 1) turns.weigh_unlabelled(factor);
    const auto restarts = static_cast<int>(options.number("restarts", usual_restarts));
    if (turns.has_random_start() && restarts > 1)
      turns.restart(best_start(turns, restarts, std::min(options.number("iterations", usual_iterations), 200.0)));
    // A small table is cheap to fit to many digits. In a large one, a gain of a thousandth is far below the noise.
    const Limits usual{.iterations = usual_iterations, .tolerance = std::clamp(1e-18 * rows * rows, 1e-13, 1e-8)};
    return climb(turns, usual, options, 1, &monitor).end;
  }

 private:
  struct Limits {
    double iterations;
    double tolerance;
  };
  struct Climb {
    Termination end;
    double value;
  };

  /// EM converges linearly, so with the ratio r of two gains, the gain still to come is about gain / (1 - r).
  static Climb climb(Alternating& turns, Limits usual, const Options& options, int every, Monitor* monitor) {
    const double weight = turns.weight() / every;
    double value = turns.expect(every);
    double gain = infinity;
    for (int iteration = 0; iteration < options.number("iterations", usual.iterations); ++iteration) {
      turns.maximize();
      const double before = std::exchange(value, turns.expect(every));
      const double earlier_gain = std::exchange(gain, std::abs(before - value));
      const double rate = std::min(gain / earlier_gain, 0.999);
      const bool may_go_on = monitor == nullptr || monitor->proceed(value);
      const double tolerance = options.number("tolerance", usual.tolerance);  // a hook may just have changed it
      const double least_gain = tolerance * weight;
      const bool in_rounding = tolerance > 0 && std::max(gain, earlier_gain) <= 4e-15 * std::abs(value);
      const bool settled = in_rounding || (earlier_gain < 100 * least_gain && gain / (1 - rate) < least_gain);
      if (settled || !may_go_on)
        return {.end = settled ? Termination::converged : Termination::stopped, .value = value};
    }
    return {.end = Termination::iteration_limit, .value = value};
  }

  /// Each start climbs most of the way, on a sample if the rows are many. A component that collapses is repaired on
  /// the way, so it cannot win by an unbounded likelihood.
  static int best_start(Alternating& turns, int restarts, double iterations) {
    const Job job = turns.job();
    const auto every =
        static_cast<int>(std::max<std::int64_t>(job.rows / std::max<std::int64_t>(8192, 2 * job.parameters), 1));
    const Limits limits{.iterations = iterations, .tolerance = job.rows < 5000 ? 1e-6 : 1e-4};
    int best = 0;
    double best_value = infinity;
    for (int attempt = 0; attempt < restarts; ++attempt) {
      try {
        turns.restart(attempt);
        const double value = climb(turns, limits, {}, every, nullptr).value;
        if (value < best_value) best = attempt, best_value = value;
      } catch (const Error&) {
        continue;  // this start left a row impossible; if all do, the last run reports it
      }
    }
    return best;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::ExpectationMaximisation)
