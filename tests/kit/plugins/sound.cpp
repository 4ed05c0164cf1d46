// Right densities, each with one optional member alone.

#include "waiting.hpp"

namespace gdm::test {
namespace {

struct Cdf : Waiting {
  static constexpr auto name = "with_cdf";
  static double cdf(double x, double mean) { return -std::expm1(-x / mean); }
};

struct Survival : Waiting {
  static constexpr auto name = "with_survival";
  static double survival(double x, double mean) { return std::exp(-x / mean); }
};

struct Spread : Waiting {
  static constexpr auto name = "with_moments";
  static MeanAndVariance moments(double mean) { return {mean, mean * mean}; }
};

struct Sample : Waiting {
  static constexpr auto name = "with_sample";
  static double sample(Random& random, double mean) { return -mean * std::log(random.uniform()); }
};

struct Formula : Waiting {
  static constexpr auto name = "with_estimate";
  static std::array<double, 1> estimate(const Summary<>& rows) { return {rows.x.mean()}; }
};

struct Logs : Waiting {
  static constexpr auto name = "with_statistics";
  static std::array<double, 1> statistics(double x) { return {std::log(x)}; }
};

struct MeanLogDensity : Waiting {
  static constexpr auto name = "with_mean_log_density";
  static std::array<double, 1> estimate(const Summary<>& /*rows*/) { return {1}; }  // only a start, which it needs
  template <class T>
  static T mean_log_density(const Summary<>& rows, T mean) {
    return log_density(rows.x.mean(), mean);
  }
};

struct Information : Waiting {
  static constexpr auto name = "with_information";
  static std::array<double, 1> information(double /*mean*/) { return {1}; }
};

struct Bounded : Waiting {
  static constexpr auto name = "with_bounds";
  static Bounds bounds(double /*mean*/) { return {.lower = 0}; }
};

struct Checked : Waiting {
  static constexpr auto name = "with_check";
  static void check(const Values& values) {
    if (values[0].role == Role::fixed && values[0].numbers[0] < 1) throw ArgumentError("mean", "it must be 1 or more");
  }
};

struct Kinked : Cornered {
  static constexpr auto name = "kinked";
  static Kink kink(double scale) { return {.at = 0, .slope = 1 / scale}; }
};

/// Counts, with nothing optional.
struct Geometric {
  static constexpr auto name = "geometric";
  static constexpr auto support = count;
  static constexpr Parameter parameters[] = {{"p", unit}};
  template <class T>
  static T log_density(double x, T p) {
    using std::log, std::log1p;
    return log(p) + x * log1p(-p);
  }
};

/// Far out, its lgammas cancel to rounding.
struct Yule {
  static constexpr auto name = "yule";
  static constexpr auto support = count;
  static constexpr Parameter parameters[] = {{"shape", positive}};
  template <class T>
  static T log_density(double x, T shape) {
    using gdm::lgamma, std::log;
    return log(shape) + lgamma(x + 1) + lgamma(shape + 1.0) - lgamma(x + 2 + shape);
  }
};

/// Its support moves with a parameter, which an optimiser cannot follow.
struct Pareto {
  static constexpr auto name = "pareto";
  static constexpr auto support = positive;
  static constexpr Parameter parameters[] = {{"least", positive}, {"shape", positive}};
  template <class T>
  static T log_density(double x, T least, T shape) {
    using std::log;
    return x < least ? T(-infinity) : log(shape / x) + shape * log(least / x);
  }
};

}  // namespace
}  // namespace gdm::test

using namespace gdm::test;
GDM_PLUGIN(Cdf, Survival, Spread, Sample, Formula, Logs, MeanLogDensity, Information, Bounded, Checked, Kinked,
           Geometric, Yule, Pareto)
