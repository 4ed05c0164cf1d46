#include <gdm/plugin.hpp>

#include "shared/descent.hpp"

namespace gdm::plugins {
namespace {

struct Lbfgs final : Optimiser {
  [[nodiscard]] Description describe() const override {
    return {.name = "lbfgs",
            .summary = "preconditioned limited-memory BFGS; the default for larger models",
            .options = stopping_options()};
  }

  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 0 : 5; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    return descend(dynamic_cast<Smooth&>(objective),
                   {.curvature = Order::diagonal, .iterations = 2000, .tolerance = 1e-10}, options, monitor);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Lbfgs)
