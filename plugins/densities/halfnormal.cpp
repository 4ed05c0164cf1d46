#include <gdm/plugin.hpp>

#include "draws.hpp"

namespace gdm::plugins {
namespace {

struct HalfNormal {
  static constexpr auto name = "halfnormal";
  static constexpr auto summary = "the size of a normal number with mean 0";
  static constexpr auto support = nonnegative;
  static constexpr Parameter parameters[] = {{"sd", positive}};

  template <class X, class T>
  static T log_density(X x, T sd) {
    using std::log;
    const T z = x * (std::numbers::sqrt2 / 2 / sd);
    return -log(sd * std::sqrt(std::numbers::pi / 2)) - z * z;
  }

  static double cdf(double x, double sd) { return std::erf(x / (sd * std::numbers::sqrt2)); }
  static double survival(double x, double sd) { return std::erfc(x / (sd * std::numbers::sqrt2)); }
  static MeanAndVariance moments(double sd) {
    return {sd * std::sqrt(2 / std::numbers::pi), sd * sd * (1 - 2 / std::numbers::pi)};
  }
  static double sample(Random& random, double sd) { return sd * std::abs(draw_normal(random)); }

  static std::array<double, 1> estimate(const Summary<>& rows) {
    return {std::hypot(rows.x.mean(), std::sqrt(rows.x.variance()))};
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::HalfNormal)
