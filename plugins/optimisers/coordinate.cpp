#include <gdm/plugin.hpp>

#include "shared/descent.hpp"
#include "shared/problem.hpp"

namespace gdm::plugins {
namespace {

constexpr Limits limits{.iterations = 2000, .tolerance = 1e-10};

struct Coordinate final : Optimiser {
  [[nodiscard]] Description describe() const override {
    return {.name = "coordinate",
            .summary = "coordinate descent on a quadratic model; the default for a lasso of up to 2000 weights",
            .options = stopping_options(limits.iterations, limits.tolerance)};
  }

  [[nodiscard]] int suitability(const Job& job) const override {
    if (job.hidden || (job.rugged && job.parameters > 200)) return 0;
    // So many weights are nearly always words or levels. Their passes are cheap beside a sweep, so lbfgs is faster.
    if (!job.kinked || job.largest_block > 2000) return 4;
    return job.cheap_hessian ? 9 : 6;
  }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    return descend(dynamic_cast<Smooth&>(objective),
                   {.curvature = affordable_curvature(objective.job(), 200),
                    .iterations = limits.iterations,
                    .tolerance = limits.tolerance,
                    .solver = Solver::coordinates},
                   options, monitor);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Coordinate)
