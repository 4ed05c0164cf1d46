#include <boost/random/binomial_distribution.hpp>
#include <gdm/plugin.hpp>
#include <gdm/scalar/special.hpp>

#include "draws.hpp"
#include "incomplete_beta.hpp"

namespace gdm::plugins {
namespace {

struct Binomial {
  static constexpr auto name = "binomial";
  static constexpr auto summary = "successes in n trials";
  static constexpr auto support = count;
  static constexpr Parameter parameters[] = {{"n", count}, {"p", unit}};

  static constexpr int predicted = 1;

  static Bounds bounds(double n, double /*p*/) { return {0, n}; }

  /// Two Poisson counts, given their sum.
  template <class T>
  static T log_density(double x, T n, T p) {
    if (n - x < -0.5) return -infinity;
    return log_poisson(x, n * p) + log_poisson(n - x, n * (1.0 - p)) - log_poisson(n, n);
  }

  static double cdf(double x, double n, double p) { return x >= n ? 1 : beta_below(n - x, x + 1, 1 - p, p); }
  static double survival(double x, double n, double p) { return x >= n ? 0 : beta_below(x + 1, n - x, p, 1 - p); }
  static MeanAndVariance moments(double n, double p) { return {n * p, n * p * (1 - p)}; }
  static double sample(Random& random, double n, double p) {
    if (n > 1e15) return std::round(n * p + std::sqrt(n * p * (1 - p)) * draw_normal(random));
    return static_cast<double>(boost::random::binomial_distribution(static_cast<std::int64_t>(n), p)(random));
  }

  static bool has_estimate(const Values& /*values*/) { return true; }

  static void estimate(std::span<const Summary<>> levels, Values& values) {
    const double n = values[0].numbers[0];
    Value& p = values[1];
    Summary<> all;
    for (const auto& level : levels) all.merge(level);
    for (int level = 0; level < std::ssize(levels); ++level) {
      const Summary<>& rows = p.role == Role::shared ? all : levels[level];
      p.at(level)[0] = rows.lowest == n ? 1 : std::min(rows.x.mean() / n, std::nextafter(1.0, 0.0));
    }
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Binomial)
