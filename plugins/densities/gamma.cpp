#include <gdm/plugin.hpp>
#include <gdm/scalar/special.hpp>

#include "draws.hpp"
#include "incomplete_gamma.hpp"

namespace gdm::plugins {
namespace {

struct GammaByMean;

struct Gamma {
  static constexpr auto name = "gamma";
  static constexpr auto summary = "a positive number with a skew to the right";
  static constexpr auto support = positive;
  static constexpr Parameter parameters[] = {{"shape", positive}, {"rate", positive}};
  using Alternative = GammaByMean;

  template <class T>
  static T log_density(double x, T shape, T rate) {
    using std::log;
    return log_poisson_term(shape, rate * x) + log(shape) - log(x);
  }

  static double cdf(double x, double shape, double rate) { return gamma_below(shape, rate * x); }
  static double survival(double x, double shape, double rate) { return gamma_above(shape, rate * x); }
  static MeanAndVariance moments(double shape, double rate) { return {shape / rate, shape / rate / rate}; }
  static double sample(Random& random, double shape, double rate) { return draw_gamma(random, shape) / rate; }

  static constexpr int predicted = 1;
  static constexpr int dispersion = 0;
  static std::array<double, 2> information(double shape, double /*rate*/) { return {missing_number, shape}; }

  static std::array<double, 1> statistics(double x) { return {std::log(x)}; }

  template <class T>
  static T mean_log_density(const Summary<1>& rows, T shape, T rate) {
    return log_density(rows.x.mean(), shape, rate) - shape * gap(rows);
  }

  static std::array<double, 2> estimate(const Summary<1>& rows) {
    const double shape = gamma_shape_near(gap(rows));
    return {shape, shape / rows.x.mean()};
  }

  static double gap(const Summary<1>& rows) {
    return log_gap(rows.x.mean(), rows.x.variance(), rows.statistics[0].mean());
  }
};

/// The same, with rate = shape / mean.
struct GammaByMean {
  static constexpr auto name = Gamma::name;
  static constexpr auto summary = Gamma::summary;
  static constexpr auto support = positive;
  static constexpr Parameter parameters[] = {{"shape", positive}, {"mean", positive}};

  template <class T>
  static T log_density(double x, T shape, T mean) {
    return Gamma::log_density(x, shape, shape / mean);
  }

  static double cdf(double x, double shape, double mean) { return Gamma::cdf(x, shape, shape / mean); }
  static double survival(double x, double shape, double mean) { return Gamma::survival(x, shape, shape / mean); }
  static MeanAndVariance moments(double shape, double mean) { return {mean, mean * mean / shape}; }
  static double sample(Random& random, double shape, double mean) { return Gamma::sample(random, shape, shape / mean); }

  static constexpr int predicted = 1;
  static constexpr int dispersion = 0;
  static std::array<double, 2> information(double shape, double /*mean*/) {
    return {0.5 + shape * shape * stirling_error(shape, 2), shape};
  }

  static std::array<double, 1> statistics(double x) { return Gamma::statistics(x); }

  template <class T>
  static T mean_log_density(const Summary<1>& rows, T shape, T mean) {
    return Gamma::mean_log_density(rows, shape, shape / mean);
  }

  static std::array<double, 2> estimate(const Summary<1>& rows) { return {Gamma::estimate(rows)[0], rows.x.mean()}; }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Gamma)
