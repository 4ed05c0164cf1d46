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

}  // namespace gdm::plugins
