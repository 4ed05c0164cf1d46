#pragma once

// The training table with one byte for each cell. Trees grow on these codes, so units and offsets cannot matter.

#include <gdm/growing.hpp>

#include "forest.hpp"

namespace gdm::plugins {

/// The codes of one attribute: its bins, then a gap, then a level that no row with weight has.
struct BinnedColumn {
  int bins = 1;
  std::vector<double> cuts;                 // a number's bin is the count of cuts below it
  std::vector<std::uint8_t> code_of_level;  // of a category
  std::vector<std::uint8_t> codes;          // by row
  bool has_gaps = false;                    // among the rows with weight
  int zero = 0;                             // of a word: the code of a row that lacks it

  [[nodiscard]] int gap() const { return bins; }
  [[nodiscard]] int unseen() const { return bins + 1; }
};

struct BinnedSplit {
  int attribute = 0;
  std::array<bool, 256> right = {};  // by code
};

class BinnedTable {
 public:
  /// Throws `ArgumentError` if the table is too large.
  BinnedTable(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop);

  /// The same tree in the columns' own units. The bins of a number that go right must be the higher ones.
  [[nodiscard]] Tree decode(const TreeOf<BinnedSplit>& tree) const;
  /// See `divide_rows`.
  std::size_t divide(const BinnedSplit& split, std::span<int> rows, int* spare) const;
  /// Adds the leaf that each row reaches to `outputs`, which has one output after another.
  void add_leaves(std::span<const TreeOf<BinnedSplit>> trees, std::span<double> outputs, Workshop& workshop) const;

  int rows;
  std::vector<int> taught;  // the rows with weight
  std::vector<Attribute> attributes;
  std::vector<BinnedColumn> columns;  // by attribute
};

}  // namespace gdm::plugins
