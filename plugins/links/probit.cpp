#include <gdm/plugin.hpp>

namespace {

struct Tail {
  double log_mass;  // log Phi(x)
  double hazard;    // phi(x) / Phi(x)
};

/// Far to the left erfc underflows, and the asymptotic series of Mills' ratio takes over.
Tail lower_tail(double x) {
  const double log_density = -(x * x + std::log(2 * std::numbers::pi)) / 2;
  if (x > -30) {
    const double log_mass = std::log(std::erfc(-x / std::numbers::sqrt2) / 2);
    return {.log_mass = log_mass, .hazard = std::exp(log_density - log_mass)};
  }
  const double r = 1 / (x * x);
  const double hazard = -x / (1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r * (1 - 9 * r)))));
  return {.log_mass = log_density - std::log(hazard), .hazard = hazard};
}

struct Probit final : gdm::CurvedLink {
  [[nodiscard]] gdm::Description describe() const override {
    return {.name = "probit", .summary = "the standard normal distribution function"};
  }
  [[nodiscard]] gdm::Domain range() const override { return gdm::unit; }

  /// The log-odds are log Phi(x) - log Phi(-x).
  void apply(int rows, double* output, double* first, double* second) const override {
    for (int row = 0; row < rows; ++row) {
      const double x = output[row];
      const Tail below = lower_tail(x);
      const Tail above = lower_tail(-x);
      output[row] = below.log_mass - above.log_mass;
      first[row] = below.hazard + above.hazard;
      second[row] = above.hazard * (above.hazard - x) - below.hazard * (below.hazard + x);
    }
  }
};

}  // namespace

GDM_PLUGIN(Probit)
