#include <boost/math/quadrature/gauss.hpp>
#include <gdm/plugin.hpp>

#include "draws.hpp"

namespace gdm::plugins {
namespace {

using std::numbers::pi;

/// 1 - cos t, with all its digits near 0.
template <class T>
T versine(T t) {
  using std::sin;
  const T half = sin(0.5 * t);
  return 2.0 * half * half;
}

/// log(2 pi I0(k) exp(-k)), or its first or second derivative: the power series of I0, or for a large k the asymptotic
/// one (Abramowitz and Stegun 9.6.12 and 9.7.1).
[[gnu::const, gnu::noinline]] double log_mass(double concentration, int derivative = 0) {
  const Jet<1> k(concentration, 0);
  const bool small = concentration < 20;
  const Jet<1> factor = small ? k * k / 4.0 : 0.125 / k;
  Jet<1> sum = 1;
  Jet<1> term = 1;
  for (int n = 1; n < 40 && (n < 3 || term.value > 1e-17 * sum.value); ++n) {
    term *= factor * (small ? 1.0 / (n * n) : (2.0 * n - 1) * (2 * n - 1) / n);
    sum += term;
  }
  const Jet<1> result = small ? log(2 * pi * sum) - k : log(sum) - 0.5 * log(k / (2 * pi));
  return derivative == 0 ? result.value : derivative == 1 ? result.first[0] : result.second[0];
}

template <int N>
Jet<N> log_mass(const Jet<N>& k) {
  return k.chain(log_mass(k.value), log_mass(k.value, 1), log_mass(k.value, 2));
}

/// The mean of the rows' unit vectors.
struct Resultant {
  explicit Resultant(const Summary<2>& rows) {
    const auto& [cosine, sine] = rows.statistics;
    angle = std::atan2(sine.mean(), cosine.mean());
    length = std::hypot(sine.mean(), cosine.mean());
    shortfall = (cosine.variance() + sine.variance()) / (1 + length);
  }

  double angle;
  double length;
  double shortfall;  // 1 - length, without cancellation
};

struct VonMises {
  static constexpr auto name = "vonmises";
  static constexpr auto summary = "an angle in radians";
  static constexpr auto support = real;
  static constexpr Parameter parameters[] = {{"mean", real}, {"concentration", positive}};

  /// It repeats every turn. Probabilities, moments and draws are of the turn from mean - pi to mean + pi.
  template <class T>
  static T log_density(double x, T mean, T concentration) {
    return -concentration * versine(x - mean) - log_mass(concentration);
  }

  static double cdf(double x, double mean, double concentration) {
    const double tail = integral_from(std::abs(x - mean), 0, concentration);
    return x < mean ? tail : 1 - tail;
  }
  static double survival(double x, double mean, double concentration) { return cdf(-x, -mean, concentration); }
  static MeanAndVariance moments(double mean, double concentration) {
    return {mean, 2 * integral_from(0, 2, concentration)};
  }

  /// Rejection under a flat envelope, or under the normal one that 1 - cos t >= 2 (t / pi)^2 gives.
  static double sample(Random& random, double mean, double concentration) {
    const bool flat = concentration < 0.5;
    while (true) {
      const double z = flat ? 0 : draw_normal(random);
      const double t = pi * (flat ? 2 * random.uniform() - 1 : z / (2 * std::sqrt(concentration)));
      if (std::abs(t) < pi && std::log(random.uniform()) < z * z / 2 - concentration * versine(t)) return mean + t;
    }
  }

  /// The cosine and the sine, from one call that vectorises.
  static std::array<double, 2> statistics(double x) {
    const double t = std::tan(x / 2);
    const double r = 2 / (1 + t * t);
    return {r - 1, r * t};
  }

  template <class T>
  static T mean_log_density(const Summary<2>& rows, T mean, T concentration) {
    const Resultant mean_vector(rows);
    return -concentration * (mean_vector.shortfall + mean_vector.length * versine(mean_vector.angle - mean)) -
           log_mass(concentration);
  }

  /// The concentration is near R (2 - R^2) / (1 - R^2) (Banerjee and others 2005).
  static std::array<double, 2> estimate(const Summary<2>& rows) {
    const Resultant mean_vector(rows);
    const double r = std::max(mean_vector.length, 1e-12);
    return {mean_vector.angle, r * (2 - r * r) / (mean_vector.shortfall * (1 + r))};
  }

  static double integral_from(double start, int power, double concentration) {
    if (start >= pi) return 0;
    const double end = std::min(pi, std::hypot(start, 12 / std::sqrt(concentration)));  // the rest is negligible
    const auto term = [&](double t) { return std::pow(t, power) * std::exp(log_density(t, 0.0, concentration)); };
    return boost::math::quadrature::gauss<double, 30>::integrate(term, start, end);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::VonMises)
