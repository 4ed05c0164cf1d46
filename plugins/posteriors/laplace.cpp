#include <gdm/plugin.hpp>

#include "gaussian_draws.hpp"
#include "shared/descent.hpp"

namespace gdm::plugins {
namespace {

constexpr DescentPolicy to_the_mode = {.curvature = Order::hessian, .iterations = 200, .tolerance = 1e-11};

struct Laplace final : Optimiser {
  [[nodiscard]] Description describe() const override {
    std::vector<Option> options = stopping_options(to_the_mode.iterations, to_the_mode.tolerance);
    options.push_back(draws_option());
    return {.name = "laplace",
            .summary = "a Gaussian posterior, from the curvature at the mode",
            .options = std::move(options)};
  }

  [[nodiscard]] bool gives_posterior() const override { return true; }

  /// The Hessian's blocks hold at most this product of numbers.
  [[nodiscard]] int suitability(const Job& job) const override {
    return job.hidden || job.kinked || job.largest_block * job.parameters > 100'000'000 ? 0 : 4;
  }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    auto& posterior = dynamic_cast<Sampled&>(objective);
    const Termination end = descend(posterior, to_the_mode, options, monitor);
    const std::optional<Spread> spread = Spread::from_precision(curvature_of(posterior, Order::hessian));
    if (!spread && end == Termination::stopped) return end;
    if (!spread) {
      throw Error(
          "`fit laplace()` needs a posterior that curves down in every direction from its mode, and this one does not "
          "(its Hessian is not positive definite): give the parameters that the data leave open a prior such as "
          "normal(0, 1), or use `fit nuts()`");
    }
    const auto place = [&](Eigen::Ref<MatrixXd> points) {
      spread->stretch(points);
      points.colwise() += vector_of(posterior.theta());
    };
    keep_gaussian(posterior, place, spread->factor().blocks, options);
    return end;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Laplace)
