#include <gdm/plugin.hpp>

namespace {

/// Beyond this erfc nears underflow, and the asymptotic series of Mills' ratio takes over.
constexpr double far = 30;

/// phi(a) / Phi(-a) - a, for a >= far.
double far_excess(double a) {
  const double r = 1 / (a * a);
  const double shortfall = r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r * (1 - 9 * r * (1 - 11 * r)))));
  return a * shortfall / (1 - shortfall);
}

struct Probit final : gdm::CurvedLink {
  [[nodiscard]] gdm::Description describe() const override {
    return {.name = "probit", .summary = "the standard normal distribution function"};
  }
  [[nodiscard]] gdm::Domain range() const override { return gdm::unit; }

  /// The log-odds are log Phi(x) - log Phi(-x). They are odd in x, and follow from the smaller tail, Phi(-|x|).
  /// A side's hazard is the density over its mass.
  void apply(int rows, double* __restrict output, double* __restrict first, double* __restrict second) const override {
    const double half_log_two_pi = std::log(2 * std::numbers::pi) / 2;
    for (int row = 0; row < rows; ++row) {
      const double a = std::min(std::abs(output[row]), far);
      first[row] = std::erfc(a / std::numbers::sqrt2) / 2;
    }
    for (int row = 0; row < rows; ++row) {
      const double a = std::abs(output[row]);
      const double sign = std::copysign(1.0, output[row]);
      const double tail = first[row];
      const double log_density = -a * a / 2 - half_log_two_pi;
      const double density = gdm::exp_nonpositive(log_density);
      const double body_hazard = density / (1 - tail);
      const double series = far_excess(a);
      const double excess = a < far ? density / tail - a : series;
      const double tail_hazard = a + excess;
      output[row] = sign * (std::log(tail_hazard * (1 - tail)) - log_density);
      first[row] = tail_hazard + body_hazard;
      second[row] = sign * (tail_hazard * excess - body_hazard * (body_hazard + a));
    }
  }
};

}  // namespace

GDM_PLUGIN(Probit)
