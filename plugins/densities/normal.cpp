#include <boost/random/normal_distribution.hpp>
#include <gdm/plugin.hpp>

namespace {

struct Normal {
  static constexpr auto name = "normal";
  static constexpr auto summary = "the Gaussian bell curve";
  static constexpr auto support = gdm::real;
  static constexpr gdm::Parameter parameters[] = {{"mean", gdm::real}, {"sd", gdm::positive}};

  template <class X, class T>
  static auto log_density(X x, T mean, T sd) {
    using std::log;
    const auto z = (x - mean) * (std::numbers::sqrt2 / 2 / sd);
    return -log(sd * std::sqrt(2 * std::numbers::pi)) - z * z;
  }

  static double cdf(double x, double mean, double sd) { return std::erfc((mean - x) / (sd * std::numbers::sqrt2)) / 2; }
  static double survival(double x, double mean, double sd) { return cdf(-x, -mean, sd); }
  static gdm::MeanAndVariance moments(double mean, double sd) { return {mean, sd * sd}; }
  static double sample(gdm::Random& random, double mean, double sd) {
    return boost::random::normal_distribution(mean, sd)(random);
  }

  static constexpr int dispersion = 1;
  static std::array<double, 2> information(double /*mean*/, double sd) { return {1 / (sd * sd), 2}; }

  /// A shared mean weighs each level by its precision, which has no closed form while the levels' sds are learned.
  static bool has_estimate(const gdm::Values& values) {
    return values[0].role != gdm::Role::shared || values[1].role != gdm::Role::learned;
  }

  static void estimate(std::span<const gdm::Summary<>> levels, gdm::Values& values) {
    gdm::Value& mean = values[0];
    gdm::Value& sd = values[1];
    gdm::Moments all;
    for (const auto& level : levels) all.merge(level.x);
    double pooled = 0;
    for (int level = 0; level < std::ssize(levels); ++level) {
      const gdm::Moments& x = levels[level].x;
      if (mean.role != gdm::Role::fixed) mean.at(level)[0] = mean.role == gdm::Role::shared ? all.mean() : x.mean();
      const double variance = x.variance() + std::pow(x.mean() - mean.at(level)[0], 2);
      pooled += variance * x.weight() / all.weight();
      if (sd.role != gdm::Role::fixed) sd.at(level)[0] = std::sqrt(sd.role == gdm::Role::shared ? pooled : variance);
    }
  }
};

}  // namespace

GDM_PLUGIN(Normal)
