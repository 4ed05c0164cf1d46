#include <gdm/plugin.hpp>
#include <gdm/scalar/special.hpp>

#include "draws.hpp"
#include "incomplete_gamma.hpp"

namespace gdm::plugins {
namespace {

struct Poisson {
  static constexpr auto name = "poisson";
  static constexpr auto summary = "counts of independent events";
  static constexpr auto support = count;
  static constexpr Parameter parameters[] = {{"rate", positive}};

  template <class T>
  static T log_density(double x, T rate) {
    return log_poisson(x, rate);
  }

  static double cdf(double x, double rate) { return gamma_above(x + 1, rate); }
  static double survival(double x, double rate) { return gamma_below(x + 1, rate); }
  static MeanAndVariance moments(double rate) { return {rate, rate}; }
  static double sample(Random& random, double rate) { return draw_poisson(random, rate); }

  static std::array<double, 1> estimate(const Summary<>& rows) { return {rows.x.mean()}; }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Poisson)
