#pragma once

#include <algorithm>
#include <gdm/block.hpp>
#include <memory>
#include <vector>

#include "data/arena.hpp"

namespace gdm {

constexpr std::int64_t blocks_for(std::int64_t rows) { return (rows + block_rows - 1) / block_rows; }
constexpr int rows_in_block(std::int64_t rows, std::int64_t block) {
  return static_cast<int>(std::min<std::int64_t>(block_rows, rows - block * block_rows));
}

/// The least and the greatest of some numbers.
struct Extent {
  double lowest = infinity;
  double highest = -infinity;

  /// Skips those that are missing.
  void add(const double* numbers, std::int64_t size);
  void merge(Extent other) {
    *this = {.lowest = std::min(lowest, other.lowest), .highest = std::max(highest, other.highest)};
  }
};

/// A column in blocks, cut by row number. It is filled once, then shared and never changed.
struct Column {
  ColumnInfo info;
  std::int64_t rows = 0;
  std::int64_t missing = 0;  // cells
  Extent extent;             // of numbers read from a file
  std::vector<Cells> blocks;
  std::shared_ptr<Arena> arena;

  /// A column to be filled. All but counts get their memory here, in one piece that starts at the first block.
  Column(ColumnInfo description, std::int64_t row_count, std::shared_ptr<Arena> memory = std::make_shared<Arena>());

  double* numbers(std::int64_t block) { return const_cast<double*>(blocks[block].numbers); }
  std::int32_t* codes(std::int64_t block) { return const_cast<std::int32_t*>(blocks[block].codes); }
  std::string_view* texts(std::int64_t block) { return const_cast<std::string_view*>(blocks[block].texts); }
  /// Readies a writer for one of its blocks.
  void prepare(CellWriter& writer, std::int64_t block) const;
  /// Fills a block with what a plugin wrote.
  void store(const CellWriter& written, std::int64_t block);
  /// Call after filling a column that may have gaps.
  void count_missing();

  [[nodiscard]] bool is_missing(std::int64_t row) const {
    return blocks[row / block_rows].missing(static_cast<int>(row % block_rows));
  }
  [[nodiscard]] std::string_view text(std::int64_t row) const {
    return blocks[row / block_rows].texts[row % block_rows];
  }
  [[nodiscard]] double number(std::int64_t row) const { return blocks[row / block_rows].numbers[row % block_rows]; }
  [[nodiscard]] std::int32_t code(std::int64_t row) const { return blocks[row / block_rows].codes[row % block_rows]; }
};

using ColumnPtr = std::shared_ptr<const Column>;

/// The same category with each level's code replaced by `codes[level]`, and the empty cells' by `empty`.
ColumnPtr recode(const Column& column, ColumnInfo info, const std::vector<std::int32_t>& codes, std::int32_t empty);

/// Among rows to gather, one whose cells are missing.
constexpr std::int64_t no_row = -1;

/// The given rows of a column, in that order.
std::shared_ptr<Column> gather_rows(const Column& column, std::span<const std::int64_t> rows);

/// 0 to `rows` - 1, in an order that depends on the seed alone.
std::vector<std::int64_t> shuffled_order(std::int64_t rows, std::uint64_t seed);

/// The same as `gather_rows`, but a category keeps only the levels that they have.
ColumnPtr select_rows(const Column& column, const std::vector<std::int64_t>& rows);

/// A column of numbers or categories in which every row has this number or code.
ColumnPtr constant_column(ColumnInfo info, std::int64_t rows, double value);

/// A column whose cells are all missing.
ColumnPtr empty_column(ColumnInfo info, std::int64_t rows);

struct Table {
  std::int64_t rows = 0;
  std::vector<ColumnPtr> columns;

  [[nodiscard]] std::int64_t blocks() const { return blocks_for(rows); }
};

}  // namespace gdm
