#include <gdm/plugin.hpp>

#include "prior.hpp"
#include "statistics.hpp"

namespace gdm::plugins {
namespace {

class MultivariateNormal final : public Density, public Estimating, public Sloped, public Prior {
 public:
  [[nodiscard]] Description describe() const override {
    return {
        .name = "mvnormal",
        .summary = "correlated numbers",
        .parameters = {{"mean", real, Shape::per_column}, {"cov", covariance, Shape::square}},
        .options = {{.name = "shrinkage",
                     .summary = "how far to shrink the correlations towards 0; \"auto\" is Ledoit and Wolf's choice",
                     .highest = 1,
                     .words = {"auto"}}}};
  }

  [[nodiscard]] Domain support() const override { return real; }
  [[nodiscard]] bool joint() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<Gaussian>(layout, values);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* current) const override {
    require_few_columns(layout, "mvnormal", "normal");
    return std::make_unique<GaussianStatistics>(layout, values, static_cast<const Gaussian*>(current));
  }

  void add_slopes(const Distribution& bound, const Values& values, const Block& block, Groups groups,
                  Values& slopes) const override {
    const auto& normal = static_cast<const Gaussian&>(bound);
    for (const Batch& batch : normal.batches(groups)) normal.add_slopes(block, batch, nullptr, values, slopes);
  }

  [[nodiscard]] double log_prior(const Values& parameters, std::span<const double> x, std::size_t size,
                                 Slopes out) const override {
    return elliptical_prior(parameters, x, size, out, [](double d) { return Falloff{.value = -d / 2, .first = -0.5}; });
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::MultivariateNormal)
