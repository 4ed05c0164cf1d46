#include <gdm/plugin.hpp>

#include "free_energy.hpp"
#include "shared/descent.hpp"

namespace gdm::plugins {
namespace {

constexpr DescentPolicy to_the_minimum = {.curvature = Order::diagonal, .iterations = 2000, .tolerance = 1e-5};
/// A step takes the cube of the largest block in time.
constexpr std::int64_t usual_full_block = 200;
constexpr std::int64_t largest_full_block = 1000;

bool is_correlated(const Job& job, const Options& options) {
  const std::string covariance = options.word("covariance");
  if (covariance == "full" && job.largest_block > largest_full_block) {
    throw Error("`fit vi()` can give a full covariance to " + std::to_string(largest_full_block) +
                " coupled parameters, and this model has " + std::to_string(job.largest_block) +
                ": write covariance = \"diagonal\", or use `fit nuts()`");
  }
  return covariance.empty() ? job.largest_block <= usual_full_block : covariance == "full";
}

struct Vi final : Optimiser {
  [[nodiscard]] Description describe() const override {
    std::vector<Option> options = stopping_options(to_the_minimum.iterations, to_the_minimum.tolerance);
    options.push_back(draws_option());
    options.push_back({.name = "covariance",
                       .type = Option::Type::word,
                       .summary = "\"diagonal\" is mean-field; the default is \"full\" up to 200 coupled parameters",
                       .words = {"full", "diagonal"}});
    return {.name = "vi",
            .summary = "variational inference: the Gaussian that is nearest to the posterior",
            .options = std::move(options)};
  }

  [[nodiscard]] bool gives_posterior() const override { return true; }
  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 0 : 3; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    auto& posterior = dynamic_cast<Sampled&>(objective);
    const Job job = posterior.job();
    const bool correlated = is_correlated(job, options);
    FreeEnergy energy(posterior, first_spread(posterior, correlated || job.largest_block <= usual_full_block),
                      correlated);
    const Termination end = descend(energy, to_the_minimum, options, monitor);
    keep_gaussian(posterior, energy.placement(), energy.pattern().blocks, options);
    return end;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Vi)
