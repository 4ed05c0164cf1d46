#pragma once

// The views through which rows reach a plugin. None owns memory, and none outlives the call that receives it.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gdm {

/// The most rows in a block.
constexpr int block_rows = 256;
/// The distance between a block's columns in memory. It is not a power of two, which would alias in the cache.
constexpr int block_stride = block_rows + 8;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double missing_number = std::numeric_limits<double>::quiet_NaN();
/// The codes of a category's missing cells. Its levels count from 0.
constexpr std::int32_t empty_code = -1;
constexpr std::int32_t unseen_code = -2;

enum class Kind : std::uint8_t {
  number,
  category,
  text,
  counts,  // a sparse vector in each row, with one coordinate for each level
};

struct ColumnInfo {
  std::string name;
  Kind kind = Kind::number;
  std::vector<std::string> levels = {};
  /// Of two columns that copy each other, the lower precedence is kept. It does not depend on the file's order.
  int precedence = 0;
  /// Arithmetic made it from other columns, so it has none of the rounding of a file's digits.
  bool computed = false;
};

/// One column over one block.
struct Cells {
  const double* numbers = nullptr;          // number: by row; counts: by entry
  const std::int32_t* codes = nullptr;      // category: by row; counts: by entry
  const std::uint32_t* starts = nullptr;    // counts: row i has the entries [starts[i], starts[i + 1])
  const std::uint8_t* absent = nullptr;     // counts: by row, whether the cell is missing and not merely all zeros
  const std::string_view* texts = nullptr;  // text: by row
  bool complete = true;                     // no cell is missing

  [[nodiscard]] bool missing(int row) const {
    if (starts != nullptr) return absent[row] != 0;
    if (texts != nullptr) return texts[row].empty();
    return numbers != nullptr ? std::isnan(numbers[row]) : codes[row] < 0;
  }

  /// The same cells from `row` on.
  [[nodiscard]] Cells from(int row) const {
    Cells rest = *this;
    if (starts != nullptr) {
      rest.starts += row;
      rest.absent += row;
    } else if (texts != nullptr) {
      rest.texts += row;
    } else if (numbers != nullptr) {
      rest.numbers += row;
    } else {
      rest.codes += row;
    }
    return rest;
  }
};

/// Where a plugin writes one column for one block. It fills the members of the column's kind, as in `Cells`: those of
/// numbers, categories and texts arrive with one cell for each row, and those of counts empty.
struct CellWriter {
  std::vector<double> numbers;
  std::vector<std::int32_t> codes;  // in a row of counts, in increasing order
  std::vector<std::uint32_t> starts;
  std::vector<std::uint8_t> absent;
  std::vector<std::string> texts;
};

struct Block {
  int rows = 0;
  std::span<const Cells> columns;
};

/// Several numbers for each row of a block, stored by column: `panel[column][row]`.
struct Panel {
  double* data = nullptr;
  std::ptrdiff_t stride = block_stride;

  double* operator[](std::ptrdiff_t column) const { return data + column * stride; }
  [[nodiscard]] Panel from(std::ptrdiff_t column) const { return {.data = (*this)[column], .stride = stride}; }
};

/// The rows of a block that are at one level of the parents. Observed parents divide the rows among the groups;
/// under a hidden parent every row is in one group for each level, with its posterior probability as its weight.
struct Group {
  int level = 0;
  int slot = 0;  // the column of the output that belongs to this group
  int size = 0;
  const std::uint16_t* rows = nullptr;  // null: the block's first `size` rows
  const double* weights = nullptr;      // by row of the block; null: all 1

  [[nodiscard]] int row(int member) const { return rows != nullptr ? rows[member] : member; }
  [[nodiscard]] double weight(int row) const { return weights != nullptr ? weights[row] : 1; }

  /// The group's values of `column`, side by side: the column itself, or a copy in `buffer`.
  template <class T>
  const T* gather(const T* column, T* __restrict buffer) const {
    if (rows == nullptr || column == nullptr) return column;
    for (int i = 0; i < size; ++i) buffer[i] = column[rows[i]];
    return buffer;
  }

  /// Adds values that lie side by side to the group's rows of `column`.
  void add_to(const double* __restrict values, double* __restrict column) const {
    if (rows == nullptr) {
      for (int i = 0; i < size; ++i) column[i] += values[i];
    } else {
      for (int i = 0; i < size; ++i) column[rows[i]] += values[i];
    }
  }
};

using Groups = std::span<const Group>;

}  // namespace gdm
