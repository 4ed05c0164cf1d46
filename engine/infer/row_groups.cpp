#include "infer/row_groups.hpp"

#include <utility>

namespace gdm {

void RowGroups::divide(const Plan::Grouping& grouping, std::span<const std::int32_t* const> codes, int rows) {
  groups.clear();
  if (grouping.observed.empty()) {
    add_groups(grouping, 0, nullptr, rows);
    return;
  }

  // A counting sort that touches only the combinations present. Key 0 holds the rows with a missing parent.
  std::array<std::int32_t, block_rows> keys;
  std::fill_n(keys.data(), rows, 1);
  for (const auto& [parent, stride] : grouping.observed) {
    const std::int32_t* level = codes[parent];
    for (int row = 0; row < rows; ++row)
      keys[row] = level[row] < 0 || keys[row] == 0 ? 0 : keys[row] + level[row] * stride;
  }
  positions_.resize(std::max<std::size_t>(positions_.size(), 1 + *std::max_element(keys.data(), keys.data() + rows)));
  std::array<std::int32_t, block_rows + 1> present;
  int distinct = 0;
  for (int row = 0; row < rows; ++row) {
    present[distinct] = keys[row];
    distinct += positions_[keys[row]]++ == 0 ? 1 : 0;
  }
  int start = 0;
  for (const std::int32_t key : std::span(present.data(), distinct)) {
    const int size = std::exchange(positions_[key], start);
    if (key > 0) add_groups(grouping, key - 1, size == rows ? nullptr : &sorted_[start], size);
    start += size;
  }
  for (int row = 0; row < rows; ++row) sorted_[positions_[keys[row]]++] = static_cast<std::uint16_t>(row);
  for (const std::int32_t key : std::span(present.data(), distinct)) positions_[key] = 0;
}

void RowGroups::add_groups(const Plan::Grouping& grouping, int combination, const std::uint16_t* rows, int size) {
  const std::vector<int>& level_of = grouping.factor->level_of;
  for (int slot = 0; slot < std::ssize(grouping.slots); ++slot) {
    const int whole = combination + grouping.slots[slot];
    const int level = level_of.empty() ? whole : level_of[whole];
    if (level != Factor::not_here) groups.push_back({.level = level, .slot = slot, .size = size, .rows = rows});
  }
}

}  // namespace gdm
