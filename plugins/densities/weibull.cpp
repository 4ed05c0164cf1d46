#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct Weibull {
  static constexpr auto name = "weibull";
  static constexpr auto summary = "a lifetime whose hazard is a power of age";
  static constexpr auto support = positive;
  static constexpr Parameter parameters[] = {{"shape", positive}, {"scale", positive}};

  static constexpr int predicted = 1;

  template <class T>
  static T log_density(double x, T shape, T scale) {
    using std::exp, std::log;
    const double y = log(x);
    const T z = shape * (y - log(scale));
    return log(shape) - y + z - exp(z);
  }

  static double cdf(double x, double shape, double scale) { return -std::expm1(-std::pow(x / scale, shape)); }
  static double survival(double x, double shape, double scale) { return std::exp(-std::pow(x / scale, shape)); }
  static MeanAndVariance moments(double shape, double scale) {
    // log(E x^2 / (E x)^2), by its series where the difference would cancel.
    const double r = 1 / shape;
    const double excess = r < 1e-4 ? r * r * (1.6449340668482264 - r * (2.4041138063191886 - r * 3.788131317988983))
                                   : gdm::lgamma(1 + 2 * r) - 2 * gdm::lgamma(1 + r);
    const double mean = scale * std::tgamma(1 + r);
    return {mean, mean * mean * std::expm1(excess)};
  }
  static double sample(Random& random, double shape, double scale) {
    return scale * std::pow(-std::log(random.uniform()), 1 / shape);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Weibull)
