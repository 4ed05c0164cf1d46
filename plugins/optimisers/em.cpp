#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct ExpectationMaximisation final : Optimiser {
  [[nodiscard]] Description describe() const override {
    return {.name = "em",
            .summary = "expectation-maximisation; the default where the rows hide something",
            .options = stopping_options()};
  }

  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 8 : 0; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    auto& turns = dynamic_cast<Alternating&>(objective);
    const double least_gain = options.number("tolerance", 1e-12) * turns.weight();
    double value = turns.expect();
    for (int iteration = 0; iteration < options.number("iterations", 5000); ++iteration) {
      turns.maximize();
      const double before = std::exchange(value, turns.expect());
      if (!monitor.proceed(value)) return Termination::stopped;
      if (std::abs(before - value) < least_gain) return Termination::converged;
    }
    return Termination::iteration_limit;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::ExpectationMaximisation)
