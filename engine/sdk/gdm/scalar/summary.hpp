#pragma once

#include <gdm/description.hpp>
#include <gdm/scalar/rows.hpp>

namespace gdm {

/// What is known of the rows at one level: the moments of x, and of each value that `statistics(x)` returns.
template <std::size_t Extra = 0>
struct Summary {
  Moments x;
  std::array<Moments, Extra> statistics;
  /// Of the rows with weight, and only for a density that has `bounds`.
  double lowest = infinity;
  double highest = -infinity;

  void add_extremes(const PresentCells& cells) {
    double low = lowest;
    double high = highest;
    const double* values = cells.x;
    if (cells.weights == nullptr) {
#pragma omp simd reduction(min : low) reduction(max : high)
      for (int i = 0; i < cells.size; ++i) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
      }
    }
    for (int i = 0; i < cells.size && cells.weights != nullptr; ++i) {
      low = cells.weights[i] > 0 ? std::min(low, values[i]) : low;
      high = cells.weights[i] > 0 ? std::max(high, values[i]) : high;
    }
    lowest = low;
    highest = high;
  }

  void merge(const Summary& other) {
    x.merge(other.x);
    for (std::size_t s = 0; s < Extra; ++s) statistics[s].merge(other.statistics[s]);
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }

  static constexpr std::size_t saved_size = 3 + 2 * (1 + Extra);

  /// Appends `saved_size` numbers. Extremes that are not known are saved as the mean, since JSON has no infinity.
  void save(std::vector<double>& to) const {
    const bool known = lowest <= highest;
    to.insert(to.end(), {x.weight(), known ? lowest : x.mean(), known ? highest : x.mean(), x.mean(), x.variance()});
    for (const Moments& moments : statistics) to.insert(to.end(), {moments.mean(), moments.variance()});
  }

  static Summary load(const double* from) {
    Summary summary;
    if (!(from[0] > 0)) return summary;
    summary.lowest = from[1];
    summary.highest = from[2];
    summary.x = {from[0], from[3], from[4]};
    for (std::size_t s = 0; s < Extra; ++s) summary.statistics[s] = {from[0], from[5 + 2 * s], from[6 + 2 * s]};
    return summary;
  }
};

}  // namespace gdm
