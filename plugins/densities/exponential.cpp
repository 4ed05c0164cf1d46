#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct Exponential {
  static constexpr auto name = "exponential";
  static constexpr auto summary = "the wait for an event that comes at a constant rate";
  static constexpr auto support = nonnegative;
  static constexpr Parameter parameters[] = {{"rate", positive}};

  template <class X, class T>
  static T log_density(X x, T rate) {
    using std::log;
    return log(rate) - rate * x;
  }

  static double cdf(double x, double rate) { return -std::expm1(-rate * x); }
  static double survival(double x, double rate) { return std::exp(-rate * x); }
  static MeanAndVariance moments(double rate) { return {1 / rate, 1 / (rate * rate)}; }
  static double sample(Random& random, double rate) { return -std::log(random.uniform()) / rate; }

  static std::array<double, 1> information(double /*rate*/) { return {1}; }
  static std::array<double, 1> estimate(const Summary<>& rows) { return {1 / rows.x.mean()}; }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Exponential)
