#include <gdm/plugin.hpp>

#include "shared/descent.hpp"

namespace gdm::plugins {
namespace {

constexpr DescentPolicy policy{
    .curvature = Order::diagonal, .iterations = 2000, .tolerance = 1e-10, .solver = Solver::orthant};

struct Lbfgs final : Optimiser {
  [[nodiscard]] Description describe() const override {
    return {.name = "lbfgs",
            .summary = "preconditioned limited-memory BFGS; the default for larger models",
            .options = stopping_options(policy.iterations, policy.tolerance)};
  }

  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 0 : 5; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    return descend(dynamic_cast<Smooth&>(objective), policy, options, monitor);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Lbfgs)
