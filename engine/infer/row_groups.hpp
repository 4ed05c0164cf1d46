#pragma once

#include <array>

#include "infer/plan.hpp"

namespace gdm {

/// Divides the rows of a block by the levels of a factor's parents.
class RowGroups {
 public:
  /// `codes` gives each variable's codes; a row where an observed parent is missing joins no group.
  void divide(const Plan::Grouping& grouping, std::span<const std::int32_t* const> codes, int rows);

  std::vector<Group> groups;

 private:
  void add_groups(const Plan::Grouping& grouping, int combination, const std::uint16_t* rows, int size);

  std::array<std::uint16_t, block_rows> sorted_{};
  std::vector<std::int32_t> positions_;  // by combination, from 1; all 0 between calls
};

}  // namespace gdm
