#include <gdm/plugin.hpp>
#include <gdm/scalar/special.hpp>

#include "draws.hpp"
#include "incomplete_beta.hpp"

namespace gdm::plugins {
namespace {

struct Student {
  static constexpr auto name = "student";
  static constexpr auto summary = "Student's t: a bell curve with heavy tails";
  static constexpr auto support = real;
  static constexpr Parameter parameters[] = {{"location", real}, {"scale", positive}, {"df", positive}};
  static constexpr bool heavy_tails = true;

  template <class X, class T>
  static T log_density(X x, T location, T scale, T df) {
    return log_density_at(location, scale, df)(x);
  }

  /// The constant tends to the normal's without cancellation, so a fit to light tails can follow df towards infinity.
  template <class T>
  static auto log_density_at(T location, T scale, T df) {
    using std::log, std::log1p, std::sqrt;
    const T half = 0.5 * df;
    const T constant = half * log1p(1.0 / df) - 0.5 + (stirling_error(half + 0.5) - stirling_error(half)) -
                       log(scale * std::sqrt(2 * std::numbers::pi));
    return [=, power = half + 0.5, precision = 1.0 / (scale * sqrt(df))](const auto& x) {
      const T z = (x - location) * precision;
      return constant - power * log1p(z * z);
    };
  }

  static double cdf(double x, double location, double scale, double df) {
    const double z = (x - location) / scale;
    const double tail = beta_below(df / 2, 0.5, df, z * z) / 2;
    return z < 0 ? tail : 1 - tail;
  }
  static double survival(double x, double location, double scale, double df) { return cdf(-x, -location, scale, df); }
  static MeanAndVariance moments(double location, double scale, double df) {
    if (df <= 1) return {missing_number, missing_number};
    return {location, df <= 2 ? infinity : scale * scale * df / (df - 2)};
  }
  static double sample(Random& random, double location, double scale, double df) {
    const double z = draw_normal(random);
    return location + scale * z * std::sqrt(df / 2) * std::exp(-draw_log_gamma(random, df / 2) / 2);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Student)
