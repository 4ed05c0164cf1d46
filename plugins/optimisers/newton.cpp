#include <gdm/plugin.hpp>

#include "shared/descent.hpp"

namespace gdm::plugins {
namespace {

constexpr DescentPolicy policy{.curvature = Order::hessian, .iterations = 200, .tolerance = 1e-11};

struct Newton final : Optimiser {
  [[nodiscard]] Description describe() const override {
    return {.name = "newton",
            .summary = "Newton's method; the default up to 400 coupled parameters",
            .options = stopping_options(policy.iterations, policy.tolerance)};
  }

  /// The Hessian takes the square of the largest block in memory, and for each row in time.
  [[nodiscard]] int suitability(const Job& job) const override {
    if (job.hidden || job.largest_block > (job.rugged ? 200 : 10000)) return 0;
    return (job.cheap_hessian ? job.largest_block <= 400 : job.parameters <= 36) ? 8 : 3;
  }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    return descend(dynamic_cast<Smooth&>(objective), policy, options, monitor);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Newton)
