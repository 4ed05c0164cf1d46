#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct Uniform {
  static constexpr auto name = "uniform";
  static constexpr auto summary = "flat between two bounds";
  static constexpr auto support = real;
  static constexpr Parameter parameters[] = {{"lower", real}, {"upper", real}};

  static void check(const Values& values) {
    if (values[0].role != Role::fixed || values[1].role != Role::fixed) return;
    if (values[1].numbers[0] > values[0].numbers[0]) return;
    throw ArgumentError("upper", "'upper' must be above 'lower'", "write the smaller bound first");
  }

  static Bounds bounds(double lower, double upper) { return {lower, upper}; }

  template <class X, class T>
  static T log_density(X x, T lower, T upper) {
    using std::log;
    const T inside = -log(upper - lower);
    return x < lower || x > upper ? T(-infinity) : inside;
  }

  static double cdf(double x, double lower, double upper) {
    return std::clamp((x - lower) / (upper - lower), 0.0, 1.0);
  }
  static double survival(double x, double lower, double upper) { return cdf(-x, -upper, -lower); }
  static MeanAndVariance moments(double lower, double upper) {
    return {(lower + upper) / 2, std::pow(upper - lower, 2) / 12};
  }
  static double sample(Random& random, double lower, double upper) { return std::lerp(lower, upper, random.uniform()); }

  static bool has_estimate(const Values& /*values*/) { return true; }

  static void estimate(std::span<const Summary<>> levels, Values& values) {
    Summary<> all;
    for (const auto& level : levels) all.merge(level);
    for (int level = 0; level < std::ssize(levels); ++level) {
      const auto rows = [&](int p) { return values[p].role == Role::shared ? all : levels[level]; };
      scalar::set_point<Uniform>(values, level, {rows(0).lowest, rows(1).highest});
    }
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Uniform)
