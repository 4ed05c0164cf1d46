#include <gdm/plugin.hpp>

#include "weighted_median.hpp"

namespace gdm::plugins {
namespace {

/// The weighted sum of |x - location|.
struct Deviation {
  double sum = 0;
  double weight = 0;

  [[nodiscard]] double mean() const { return sum / weight; }
};

Deviation deviation(const KeptRows& rows, double location) {
  Deviation result;
  std::array<double, block_rows> distances;
  for (const KeptRows::Run& run : rows.runs()) {
    const int size = static_cast<int>(run.x.size());
    for (int i = 0; i < size; ++i) distances[i] = std::abs(run.x[i] - location);
    result.sum += weighted_sum(distances.data(), run.weights.empty() ? nullptr : run.weights.data(), size);
    result.weight += run.total_weight();
  }
  return result;
}

/// One location for levels that each learn a scale. The median under weights of 1 / scale alternates with the scales
/// until it gains nothing. That can end near any level, so it starts from all rows and from each of the first levels.
double location_among_scales(std::span<const KeptRows> levels) {
  std::vector<double> starts = {weighted_median(levels)};
  for (std::size_t level = 0; level < std::min<std::size_t>(levels.size(), 16); ++level) {
    starts.push_back(weighted_median(levels.subspan(level, 1)));
  }
  double best = starts[0];
  double least_loss = infinity;
  std::vector<double> precisions(levels.size());
  for (double location : starts) {
    for (double previous = infinity;; location = weighted_median(levels, precisions)) {
      double loss = 0;
      for (std::size_t level = 0; level < levels.size(); ++level) {
        const Deviation own = deviation(levels[level], location);
        loss += own.weight * std::log(own.mean());
        precisions[level] = 1 / own.mean();
      }
      if (loss == -infinity) return location;  // a level without spread, which the SDK repairs
      if (!(loss < previous)) break;
      previous = loss;
      if (loss < least_loss) std::tie(best, least_loss) = std::pair(location, loss);
    }
  }
  return best;
}

struct Laplace {
  static constexpr auto name = "laplace";
  static constexpr auto summary = "an exponential on each side of its location";
  static constexpr auto support = real;
  static constexpr Parameter parameters[] = {{"location", real}, {"scale", positive}};

  template <class X, class T>
  static T log_density(X x, T location, T scale) {
    using std::abs, std::log;
    return -log(2.0 * scale) - abs(x - location) * (1.0 / scale);
  }

  static double cdf(double x, double location, double scale) {
    const double tail = std::exp(-std::abs(x - location) / scale) / 2;
    return x < location ? tail : 1 - tail;
  }
  static double survival(double x, double location, double scale) { return cdf(-x, -location, scale); }
  static MeanAndVariance moments(double location, double scale) { return {location, 2 * scale * scale}; }
  static double sample(Random& random, double location, double scale) {
    const double u = 2 * random.uniform() - 1;
    return location + std::copysign(scale * std::log1p(-std::abs(u)), u);
  }

  static Kink kink(double location, double scale) { return {.at = location, .slope = 1 / scale}; }
  static std::array<double, 2> information(double /*location*/, double scale) { return {1 / (scale * scale), 1}; }

  static void estimate(std::span<const KeptRows> levels, Values& values) {
    Value& location = values[0];
    Value& scale = values[1];
    if (location.role == Role::learned) {
      for (std::size_t level = 0; level < levels.size(); ++level)
        location.numbers[level] = weighted_median(levels.subspan(level, 1));
    } else if (location.role == Role::shared) {
      location.numbers[0] = scale.role == Role::learned ? location_among_scales(levels) : weighted_median(levels);
    }
    if (scale.role == Role::fixed) return;
    Deviation all;
    for (int level = 0; level < std::ssize(levels); ++level) {
      const Deviation own = deviation(levels[level], location.at(level)[0]);
      all = {.sum = all.sum + own.sum, .weight = all.weight + own.weight};
      scale.at(level)[0] = scale.role == Role::shared ? all.mean() : own.mean();
    }
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Laplace)
