#pragma once

// The weighted median in linear time: a sample brackets it, one pass collects the rows in the bracket, and selection
// finishes among those (after Floyd and Rivest 1975).

#include <gdm/scalar/rows.hpp>
#include <numeric>
#include <optional>

namespace gdm::plugins {

class MedianSearch {
 public:
  MedianSearch(std::span<const KeptRows> levels, std::span<const double> factors) {
    for (std::size_t level = 0; level < levels.size(); ++level) {
      for (const KeptRows::Run& run : levels[level].runs()) {
        runs_.emplace_back(&run, factors.empty() ? 1 : factors[level]);
        half_ += runs_.back().second * run.total_weight() / 2;
        rows_ += run.x.size();
      }
    }
  }

  [[nodiscard]] double median() const {
    if (rows_ > 4 * sample_size) {
      std::vector<Item> items = sample();
      const double weight = weight_of(items);
      const double low = select(items, 0.48 * weight);
      if (const auto found = median_within(low, select(items, 0.52 * weight))) return *found;
    }
    return median_within(-infinity, infinity).value_or(missing_number);
  }

 private:
  struct Item {
    double x, weight;
  };

  static constexpr std::size_t sample_size = 8192;

  static double weight_of(std::span<const Item> items) {
    return std::accumulate(items.begin(), items.end(), 0.0, [](double sum, Item item) { return sum + item.weight; });
  }

  /// The least x with at least `weight` at or below it.
  static double select(std::span<Item> items, double weight) {
    while (items.size() > 1) {
      const std::size_t middle = items.size() / 2;
      std::ranges::nth_element(items, items.begin() + static_cast<std::ptrdiff_t>(middle), {}, &Item::x);
      const double before = weight_of(items.first(middle));
      items = before >= weight ? items.first(middle) : items.subspan(middle);
      weight -= before >= weight ? 0 : before;
    }
    return items[0].x;
  }

  [[nodiscard]] std::vector<Item> sample() const {
    std::vector<Item> items;
    std::size_t next = 0;
    for (const auto& [run, factor] : runs_) {
      for (; next < run->x.size(); next += rows_ / sample_size)
        items.push_back({run->x[next], factor * run->weight(next)});
      next -= run->x.size();
    }
    return items;
  }

  /// Where the weight divides exactly in two, every point of the gap is as likely, and the result is its middle.
  [[nodiscard]] std::optional<double> median_within(double low, double high) const {
    std::vector<Item> items;
    double wanted = half_;
    std::array<double, block_rows> below;
    std::array<std::uint16_t, block_rows> inside;
    for (const auto& [run, factor] : runs_) {
      const int size = static_cast<int>(run->x.size());
      const double* x = run->x.data();
      for (int i = 0; i < size; ++i) below[i] = x[i] < low ? 1 : 0;
      wanted -= factor * weighted_sum(below.data(), run->weights.empty() ? nullptr : run->weights.data(), size);
      int found = 0;
      for (int i = 0; i < size; ++i) {
        inside[found] = static_cast<std::uint16_t>(i);
        found += static_cast<int>(x[i] >= low) & static_cast<int>(x[i] <= high);
      }
      for (int i = 0; i < found; ++i) items.push_back({x[inside[i]], factor * run->weight(inside[i])});
    }
    const double rounding = 1e-12 * half_;
    if (!(wanted > rounding && wanted + rounding < weight_of(items))) return std::nullopt;
    const double first = select(items, wanted - rounding);
    double next = infinity;
    for (const Item& item : items) {
      wanted -= item.x <= first ? item.weight : 0;
      next = item.x <= first ? next : std::min(next, item.x);
    }
    return wanted < -rounding ? first : std::midpoint(first, next);
  }

  std::vector<std::pair<const KeptRows::Run*, double>> runs_;  // each with the factor of its level
  double half_ = 0;
  std::size_t rows_ = 0;
};

/// Of all the levels' rows together. `factors`, if given, multiply each level's weights.
inline double weighted_median(std::span<const KeptRows> levels, std::span<const double> factors = {}) {
  return MedianSearch(levels, factors).median();
}

}  // namespace gdm::plugins
