#include <gdm/plugin.hpp>

namespace {

struct Cloglog final : gdm::CurvedLink {
  [[nodiscard]] gdm::Description describe() const override {
    return {.name = "cloglog", .summary = "1 - exp(-exp(x))"};
  }
  [[nodiscard]] gdm::Domain range() const override { return gdm::unit; }

  /// With t = exp(x) and p = 1 - exp(-t), the log-odds are t + log p. Their slope is t / p, which tends to 1 on the
  /// left, so x - log(slope) is log p even where t underflows.
  void apply(int rows, double* __restrict output, double* __restrict first, double* __restrict second) const override {
    constexpr double reach = 300;  // the square of exp(reach) is finite, as a Hessian needs
    for (int row = 0; row < rows; ++row) first[row] = std::clamp(output[row], -2 * reach, reach);
    for (int row = 0; row < rows; ++row) {
      const double t = std::exp(first[row]);
      const double slope = -t / std::expm1(-t);
      const double series = t * (1. / 2 - t * (1. / 12 - t * t * (1. / 720 - t * t / 30240)));
      output[row] += t - std::log(slope);
      first[row] = slope;
      second[row] = slope * (t < 0.05 ? series : 1 - (slope - t));
    }
  }
};

}  // namespace

GDM_PLUGIN(Cloglog)
