#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct Cauchy {
  static constexpr auto name = "cauchy";
  static constexpr auto summary = "tails so heavy that it has no mean";
  static constexpr auto support = real;
  static constexpr Parameter parameters[] = {{"location", real}, {"scale", positive}};
  static constexpr bool heavy_tails = true;

  template <class X, class T>
  static T log_density(X x, T location, T scale) {
    using std::log;
    const T z = (x - location) * (1.0 / scale);
    return -log(std::numbers::pi * scale) - log(1.0 + z * z);
  }

  static double cdf(double x, double location, double scale) {
    return std::atan2(scale, location - x) / std::numbers::pi;
  }
  static double survival(double x, double location, double scale) { return cdf(-x, -location, scale); }
  static MeanAndVariance moments(double /*location*/, double /*scale*/) { return {missing_number, missing_number}; }
  static double sample(Random& random, double location, double scale) {
    return location + scale * std::tan(std::numbers::pi * (random.uniform() - 0.5));
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Cauchy)
