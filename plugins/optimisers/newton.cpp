#include <gdm/plugin.hpp>

#include "shared/descent.hpp"

namespace gdm::plugins {
namespace {

struct Newton final : Optimiser {
  [[nodiscard]] Description describe() const override {
    return {.name = "newton",
            .summary = "Newton's method; the default up to 400 coupled parameters",
            .options = stopping_options()};
  }

  /// The Hessian takes the square of the largest block in memory, and for each row in time.
  [[nodiscard]] int suitability(const Job& job) const override {
    return job.hidden || job.largest_block > 10000 ? 0 : job.largest_block <= 400 ? 8 : 2;
  }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    return descend(dynamic_cast<Smooth&>(objective),
                   {.curvature = Order::hessian, .iterations = 200, .tolerance = 1e-11}, options, monitor);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Newton)
