#pragma once

#include <algorithm>
#include <gdm/rows.hpp>

namespace gdm::plugins {

/// The least and the greatest value. Without values, `lowest` is above `highest`.
struct Extent {
  double lowest = infinity;
  double highest = -infinity;

  [[nodiscard]] bool empty() const { return lowest > highest; }
  void include(Extent other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
};

struct Observation {
  double x = 0;
  double weight = 0;
  std::int32_t target = 0;
};

/// The training cells that are present and weigh something.
struct Survey final : Accumulator {
  enum class Keeps : std::uint8_t { extent, values, values_with_targets };

  explicit Survey(Keeps what) : keeps(what) {}

  void add(const Block& block, const Group& rows) override {
    for (int member = 0; member < rows.size; ++member) {
      const int row = rows.row(member);
      const double x = block.columns[0].numbers[row];
      if (std::isnan(x) || rows.weight(row) <= 0) continue;
      extent.include({.lowest = x, .highest = x});
      if (keeps == Keeps::extent) continue;
      const std::int32_t target = keeps == Keeps::values_with_targets ? block.columns[1].codes[row] : 0;
      if (target >= 0) observations.push_back({.x = x, .weight = rows.weight(row), .target = target});
    }
  }

  /// Each range sorts its own rows, so that the sorting is spread over the threads.
  void merge(Accumulator& later) override {
    auto& other = static_cast<Survey&>(later);
    extent.include(other.extent);
    sort();
    other.sort();
    std::vector<Observation> both(observations.size() + other.observations.size());
    std::ranges::merge(observations, other.observations, both.begin(), {}, &Observation::x, &Observation::x);
    observations = std::move(both);
  }

  void sort() {
    if (!std::ranges::is_sorted(observations, {}, &Observation::x))
      std::ranges::sort(observations, {}, &Observation::x);
  }

  Keeps keeps;
  Extent extent;
  std::vector<Observation> observations;  // by x, after `sort`
};

/// The quantiles that divide the weight into equal `parts`. Each is the first value whose cumulative weight reaches its
/// share, or `between` that value and the next if it reaches the share exactly. Unlike quantiles that interpolate, they
/// treat a weight as repeated rows.
inline std::vector<double> inner_quantiles(std::span<const Observation> sorted, int parts,
                                           double (*between)(double, double)) {
  long double total = 0;
  for (const Observation& each : sorted) total += each.weight;
  const long double rounding = 1e-12 * total;
  std::vector<double> quantiles;
  long double reached = 0;
  int k = 1;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    reached += sorted[i].weight;
    for (; k < parts && reached >= total * k / parts - rounding; ++k) {
      const bool exactly = reached <= total * k / parts + rounding && i + 1 < sorted.size();
      quantiles.push_back(exactly ? between(sorted[i].x, sorted[i + 1].x) : sorted[i].x);
    }
  }
  return quantiles;
}

}  // namespace gdm::plugins
