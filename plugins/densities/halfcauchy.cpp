#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct HalfCauchy {
  static constexpr auto name = "halfcauchy";
  static constexpr auto summary = "the size of a Cauchy number with location 0";
  static constexpr auto support = nonnegative;
  static constexpr Parameter parameters[] = {{"scale", positive}};
  static constexpr bool heavy_tails = true;

  template <class X, class T>
  static T log_density(X x, T scale) {
    using std::log;
    const T z = x * (1.0 / scale);
    return -log(std::numbers::pi / 2 * scale) - log(1.0 + z * z);
  }

  static double cdf(double x, double scale) { return std::atan2(x, scale) / (std::numbers::pi / 2); }
  static double survival(double x, double scale) { return std::atan2(scale, x) / (std::numbers::pi / 2); }
  static MeanAndVariance moments(double /*scale*/) { return {infinity, infinity}; }
  static double sample(Random& random, double scale) {
    return scale * std::tan(std::numbers::pi / 2 * random.uniform());
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::HalfCauchy)
