#include "data/table.hpp"

#include <gdm/random.hpp>

#include <array>
#include <atomic>

#include "data/passes.hpp"

namespace gdm {

void Extent::add(const double* numbers, std::int64_t size) {
  double low = lowest;
  double high = highest;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (std::int64_t i = 0; i < size; ++i) {
    const double below = std::isnan(numbers[i]) ? infinity : numbers[i];
    const double above = std::isnan(numbers[i]) ? -infinity : numbers[i];
    low = below < low ? below : low;
    high = above > high ? above : high;
  }
  *this = {.lowest = low, .highest = high};
}

Column::Column(ColumnInfo description, std::int64_t row_count, std::shared_ptr<Arena> memory)
    : info(std::move(description)), rows(row_count), blocks(blocks_for(rows)), arena(std::move(memory)) {
  const std::size_t size = blocks.size() * block_rows;
  if (info.kind == Kind::number) {
    const auto* numbers = arena->allocate<double>(size);
    for (std::size_t b = 0; b < blocks.size(); ++b) blocks[b].numbers = numbers + b * block_rows;
  } else if (info.kind == Kind::category) {
    const auto* codes = arena->allocate<std::int32_t>(size);
    for (std::size_t b = 0; b < blocks.size(); ++b) blocks[b].codes = codes + b * block_rows;
  } else if (info.kind == Kind::text) {
    const auto* texts = arena->allocate<std::string_view>(size);
    for (std::size_t b = 0; b < blocks.size(); ++b) blocks[b].texts = texts + b * block_rows;
  }
}

void Column::prepare(CellWriter& writer, std::int64_t block) const {
  const int size = rows_in_block(rows, block);
  writer.numbers.assign(info.kind == Kind::number ? size : 0, missing_number);
  writer.codes.assign(info.kind == Kind::category ? size : 0, empty_code);
  writer.texts.assign(info.kind == Kind::text ? size : 0, {});
  writer.starts.clear();
  writer.absent.clear();
}

void Column::store(const CellWriter& written, std::int64_t block) {
  const auto keep = [&]<class T>(const std::vector<T>& cells) -> const T* {
    return std::ranges::copy(cells, arena->allocate<T>(cells.size() + 1)).out - cells.size();
  };
  if (info.kind == Kind::number) {
    std::ranges::copy(written.numbers, numbers(block));
  } else if (info.kind == Kind::category) {
    std::ranges::copy(written.codes, codes(block));
  } else if (info.kind == Kind::text) {
    arena->adopt({texts(block), std::ranges::copy(written.texts, texts(block)).out});
  } else {
    blocks[block] = {.numbers = keep(written.numbers),
                     .codes = keep(written.codes),
                     .starts = keep(written.starts),
                     .absent = keep(written.absent)};
  }
}

void Column::count_missing() {
  std::atomic<std::int64_t> total = 0;
  for_blocks(blocks_for(rows), [&](Range range) {
    for (std::int64_t b = range.begin; b < range.end; ++b) {
      const Cells cells = blocks[b];
      const int size = rows_in_block(rows, b);
      int gaps = 0;
      for (int row = 0; row < size; ++row) gaps += cells.missing(row) ? 1 : 0;
      blocks[b].complete = gaps == 0;
      if (gaps > 0) total += gaps;
    }
  });
  missing = total;
}

ColumnPtr recode(const Column& column, ColumnInfo info, const std::vector<std::int32_t>& codes, std::int32_t empty) {
  auto result = std::make_shared<Column>(std::move(info), column.rows);
  std::vector<std::int32_t> lookup = {unseen_code, empty};
  lookup.insert(lookup.end(), codes.begin(), codes.end());
  for_blocks(blocks_for(column.rows), [&](Range range) {
    for (std::int64_t b = range.begin; b < range.end; ++b) {
      const std::int32_t* from = column.blocks[b].codes;
      std::transform(from, from + rows_in_block(column.rows, b), result->codes(b),
                     [&](std::int32_t code) { return lookup[code - unseen_code]; });
    }
  });
  if (column.missing > 0 || std::ranges::any_of(codes, [](std::int32_t code) { return code < 0; })) {
    result->count_missing();
  }
  return result;
}

std::shared_ptr<Column> gather_rows(const Column& column, std::span<const std::int64_t> rows) {
  const Kind kind = column.info.kind;
  auto result = std::make_shared<Column>(column.info, std::ssize(rows),
                                         kind == Kind::text ? column.arena : std::make_shared<Arena>());
  for (std::int64_t block = 0; block < blocks_for(result->rows); ++block) {
    const auto own = rows.subspan(block * block_rows, rows_in_block(result->rows, block));
    if (kind == Kind::number)
      std::ranges::transform(own, result->numbers(block),
                             [&](auto row) { return row != no_row ? column.number(row) : missing_number; });
    if (kind == Kind::number) result->extent.add(result->numbers(block), std::ssize(own));
    if (kind == Kind::category)
      std::ranges::transform(own, result->codes(block),
                             [&](auto row) { return row != no_row ? column.code(row) : empty_code; });
    if (kind == Kind::text)
      std::ranges::transform(own, result->texts(block),
                             [&](auto row) { return row != no_row ? column.text(row) : std::string_view(); });
    if (kind != Kind::counts) continue;
    CellWriter writer{.numbers = {}, .codes = {}, .starts = {0}, .absent = {}, .texts = {}};
    for (const std::int64_t row : own) {
      static const ColumnPtr nothing = empty_column({.kind = Kind::counts}, 1);
      const Cells cells =
          row != no_row ? column.blocks[row / block_rows].from(static_cast<int>(row % block_rows)) : nothing->blocks[0];
      writer.numbers.insert(writer.numbers.end(), cells.numbers + cells.starts[0], cells.numbers + cells.starts[1]);
      writer.codes.insert(writer.codes.end(), cells.codes + cells.starts[0], cells.codes + cells.starts[1]);
      writer.starts.push_back(static_cast<std::uint32_t>(writer.codes.size()));
      writer.absent.push_back(cells.absent[0]);
    }
    result->store(writer, block);
  }
  result->count_missing();
  return result;
}

std::vector<std::int64_t> shuffled_order(std::int64_t rows, std::uint64_t seed) {
  std::vector<std::int64_t> order(rows);
  Random random(seed, UINT64_MAX);
  for (std::int64_t row = 0; row < rows; ++row) std::swap(order[row] = row, order[random() % (row + 1)]);
  return order;
}

ColumnPtr select_rows(const Column& column, const std::vector<std::int64_t>& rows) {
  const std::shared_ptr<Column> result = gather_rows(column, rows);
  if (column.info.kind != Kind::category) return result;
  result->info.levels.clear();
  std::vector<std::int32_t> codes(column.info.levels.size(), empty_code);
  for (std::int32_t& code : std::span(result->rows > 0 ? result->codes(0) : nullptr, result->rows)) {
    if (code < 0) continue;
    if (codes[code] < 0) {
      codes[code] = static_cast<std::int32_t>(result->info.levels.size());
      result->info.levels.push_back(column.info.levels[code]);
    }
    code = codes[code];
  }
  return result;
}

ColumnPtr constant_column(ColumnInfo info, std::int64_t rows, double value) {
  auto result = std::make_shared<Column>(std::move(info), block_rows);
  if (result->info.kind == Kind::number) {
    std::fill_n(result->numbers(0), block_rows, value);
  } else {
    std::fill_n(result->codes(0), block_rows, static_cast<std::int32_t>(value));
  }
  result->blocks[0].complete = !result->is_missing(0);
  result->missing = result->is_missing(0) ? rows : 0;
  result->blocks.resize(blocks_for(rows), Cells(result->blocks[0]));
  result->rows = rows;
  return result;
}

ColumnPtr empty_column(ColumnInfo info, std::int64_t rows) {
  static const std::vector<double> numbers(block_rows, missing_number);
  static const std::vector<std::int32_t> codes(block_rows, empty_code);
  static const std::vector<std::string_view> texts(block_rows);
  static const std::vector<std::uint32_t> starts(block_rows + 1);
  static const std::vector<std::uint8_t> absent(block_rows, 1);
  const std::array<Cells, 4> cells = {{{.numbers = numbers.data(), .complete = false},
                                       {.codes = codes.data(), .complete = false},
                                       {.texts = texts.data(), .complete = false},
                                       {.starts = starts.data(), .absent = absent.data(), .complete = false}}};
  auto result = std::make_shared<Column>(std::move(info), 0);
  result->blocks.assign(blocks_for(rows), cells[static_cast<int>(result->info.kind)]);
  result->rows = result->missing = rows;
  return result;
}

}  // namespace gdm
