#include <gdm/plugin.hpp>

#include "draws.hpp"

namespace gdm::plugins {
namespace {

struct LogNormal {
  static constexpr auto name = "lognormal";
  static constexpr auto summary = "a number whose logarithm is normal";
  static constexpr auto support = positive;
  static constexpr Parameter parameters[] = {{"meanlog", real}, {"sdlog", positive}};

  template <class T>
  static T log_density(double x, T meanlog, T sdlog) {
    using std::log;
    const double y = log(x);
    const T z = (y - meanlog) * (std::numbers::sqrt2 / 2 / sdlog);
    return -log(sdlog * std::sqrt(2 * std::numbers::pi)) - z * z - y;
  }

  static constexpr int dispersion = 1;
  static std::array<double, 2> information(double /*meanlog*/, double sdlog) { return {1 / (sdlog * sdlog), 2}; }

  static double cdf(double x, double meanlog, double sdlog) {
    return std::erfc((meanlog - std::log(x)) / (sdlog * std::numbers::sqrt2)) / 2;
  }
  static double survival(double x, double meanlog, double sdlog) {
    return std::erfc((std::log(x) - meanlog) / (sdlog * std::numbers::sqrt2)) / 2;
  }
  static MeanAndVariance moments(double meanlog, double sdlog) {
    const double mean = std::exp(meanlog + sdlog * sdlog / 2);
    return {mean, mean * mean * std::expm1(sdlog * sdlog)};
  }
  static double sample(Random& random, double meanlog, double sdlog) {
    return std::exp(meanlog + sdlog * draw_normal(random));
  }

  static std::array<double, 1> statistics(double x) { return {std::log(x)}; }

  template <class T>
  static T mean_log_density(const Summary<1>& rows, T meanlog, T sdlog) {
    using std::log;
    const T miss = rows.statistics[0].mean() - meanlog;
    return -log(sdlog) - (rows.statistics[0].variance() + miss * miss) / (2.0 * sdlog * sdlog);
  }

  static std::array<double, 2> estimate(const Summary<1>& rows) {
    return {rows.statistics[0].mean(), std::sqrt(rows.statistics[0].variance())};
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::LogNormal)
