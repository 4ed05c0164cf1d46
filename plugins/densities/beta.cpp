#include <gdm/plugin.hpp>
#include <gdm/scalar/special.hpp>

#include "draws.hpp"
#include "incomplete_beta.hpp"

namespace gdm::plugins {
namespace {

struct Beta {
  static constexpr auto name = "beta";
  static constexpr auto summary = "a share between 0 and 1";
  static constexpr auto support = unit;
  static constexpr Parameter parameters[] = {{"a", positive}, {"b", positive}};

  template <class T>
  static T log_density(double x, T a, T b) {
    using std::log;
    const T n = a + b;
    return log_poisson_term(a, n * x) + log_poisson_term(b, n * (1 - x)) + (log(a * b / n) - log_poisson_term(n, n)) -
           log(x * (1 - x));
  }

  static double cdf(double x, double a, double b) { return beta_below(a, b, x, 1 - x); }
  static double survival(double x, double a, double b) { return beta_below(b, a, 1 - x, x); }
  static MeanAndVariance moments(double a, double b) { return {a / (a + b), a / (a + b) * b / (a + b) / (a + b + 1)}; }
  static double sample(Random& random, double a, double b) {
    const double first = draw_log_gamma(random, a);
    return from_coordinate(unit, first - draw_log_gamma(random, b));
  }

  static std::array<double, 2> statistics(double x) { return {std::log(x), std::log1p(-x)}; }

  template <class T>
  static T mean_log_density(const Summary<2>& rows, T a, T b) {
    const double mean = rows.x.mean();
    return log_density(mean, a, b) - a * log_gap(mean, rows.x.variance(), rows.statistics[0].mean()) -
           b * log_gap(1 - mean, rows.x.variance(), rows.statistics[1].mean());
  }

  /// By the method of moments.
  static std::array<double, 2> estimate(const Summary<2>& rows) {
    const double mean = rows.x.mean();
    const double n = std::max(mean * (1 - mean) / rows.x.variance() - 1, 0.01);
    return {n * mean, n * (1 - mean)};
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Beta)
