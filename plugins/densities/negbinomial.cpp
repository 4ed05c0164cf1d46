#include <gdm/plugin.hpp>
#include <gdm/scalar/special.hpp>

#include "draws.hpp"
#include "incomplete_beta.hpp"

namespace gdm::plugins {
namespace {

struct NegativeBinomial {
  static constexpr auto name = "negbinomial";
  static constexpr auto summary = "counts that vary more than a Poisson's";
  static constexpr auto support = count;
  static constexpr Parameter parameters[] = {{"mean", positive}, {"shape", positive}};

  /// shape / n times the binomial probability of x in n = x + shape trials. This form tends to Poisson's without
  /// cancellation, so a fit to rows that vary too little can follow the shape towards infinity.
  template <class T>
  static T log_density(double x, T mean, T shape) {
    using std::log, std::log1p;
    if (x == 0) return -shape * log1p(mean / shape);
    const T n = x + shape;
    const T ratio = n / (mean + shape);
    return log_poisson_term(x, mean * ratio) + shape * (log(ratio) - (ratio - 1.0)) - 0.5 * log1p(x / shape) +
           (stirling_error(n) - stirling_error(shape));
  }

  static std::array<double, 2> information(double mean, double shape) {
    return {mean / (1 + mean / shape), missing_number};
  }

  static double cdf(double x, double mean, double shape) { return beta_below(shape, x + 1, shape, mean); }
  static double survival(double x, double mean, double shape) { return beta_below(x + 1, shape, mean, shape); }
  static MeanAndVariance moments(double mean, double shape) { return {mean, mean + mean * mean / shape}; }
  static double sample(Random& random, double mean, double shape) {
    return draw_poisson(random, draw_gamma(random, shape) * mean / shape);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::NegativeBinomial)
