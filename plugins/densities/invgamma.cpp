#include <gdm/plugin.hpp>
#include <gdm/scalar/special.hpp>

#include "draws.hpp"
#include "incomplete_gamma.hpp"

namespace gdm::plugins {
namespace {

struct InverseGamma {
  static constexpr auto name = "invgamma";
  static constexpr auto summary = "a number whose reciprocal is gamma";
  static constexpr auto support = positive;
  static constexpr Parameter parameters[] = {{"shape", positive}, {"scale", positive}};

  static constexpr int predicted = 1;

  template <class T>
  static T log_density(double x, T shape, T scale) {
    using std::log;
    return log_poisson_term(shape, scale / x) + log(shape) - log(x);
  }

  static double cdf(double x, double shape, double scale) { return gamma_above(shape, scale / x); }
  static double survival(double x, double shape, double scale) { return gamma_below(shape, scale / x); }
  static MeanAndVariance moments(double shape, double scale) {
    const double mean = shape > 1 ? scale / (shape - 1) : infinity;
    return {mean, shape > 2 ? mean * mean / (shape - 2) : infinity};
  }
  static double sample(Random& random, double shape, double scale) { return scale / draw_gamma(random, shape); }

  static std::array<double, 2> statistics(double x) { return {1 / x, -std::log(x)}; }

  template <class T>
  static T mean_log_density(const Summary<2>& rows, T shape, T scale) {
    return log_density(1 / rows.statistics[0].mean(), shape, scale) - shape * gap(rows);
  }

  static std::array<double, 2> estimate(const Summary<2>& rows) {
    const double shape = gamma_shape_near(gap(rows));
    return {shape, shape / rows.statistics[0].mean()};
  }

  static double gap(const Summary<2>& rows) {
    return log_gap(rows.statistics[0].mean(), rows.statistics[0].variance(), rows.statistics[1].mean());
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::InverseGamma)
