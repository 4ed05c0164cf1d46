#include "data/csv_writer.hpp"

#include <fmt/compile.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include "data/passes.hpp"
#include "data/text.hpp"

namespace gdm {
namespace {

class RowFormatter {
 public:
  RowFormatter(const Table& table, Formulas formulas) : table_(table), formulas_(formulas) {
    for (const ColumnPtr& column : table.columns) {
      auto& cells = levels_.emplace_back();
      for (const std::string& level : column->info.levels) cells.push_back(csv_cell(level, formulas));
    }
  }

  [[nodiscard]] std::string format(Range rows) const {
    std::string text;
    std::array<char, 32> digits{};
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const std::size_t start = text.size();
      for (std::size_t c = 0; c < table_.columns.size(); ++c) {
        const Column& column = *table_.columns[c];
        if (c > 0) text += ',';
        if (column.info.kind == Kind::text) {
          text += csv_cell(column.text(row), formulas_);
        } else if (column.info.kind == Kind::category) {
          if (column.code(row) >= 0) text += levels_[c][column.code(row)];
        } else if (!std::isnan(column.number(row))) {
          text.append(digits.data(),
                      fmt::format_to(digits.data(), FMT_COMPILE("{}"), column.number(row)) - digits.data());
        }
      }
      // Readers skip a row that has only separators.
      if (text.size() - start < table_.columns.size()) text.insert(start, "\"\"");
      text += '\n';
    }
    return text;
  }

 private:
  const Table& table_;
  Formulas formulas_;
  std::vector<std::vector<std::string>> levels_;
};

}  // namespace

std::string csv_cell(std::string_view text, Formulas formulas) {
  std::string cell = formulas == Formulas::guarded && looks_like_formula(text) ? "'" : "";
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return text.find_first_of(",;\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

void write_csv(const Table& table, Output& output, Formulas formulas) {
  std::string header;
  for (const ColumnPtr& column : table.columns) header += csv_cell(column->info.name, formulas) + ',';
  header.back() = '\n';
  output.write(header);

  const RowFormatter formatter(table, formulas);
  const std::int64_t step = 1 + 16384 / std::ssize(table.columns);
  if (table.rows <= step) {
    output.write(formatter.format({.begin = 0, .end = table.rows}));
    return;
  }
  Range rows;
  const auto next = [&](tbb::flow_control& control) {
    if (rows.end == table.rows) control.stop();
    return rows = {.begin = rows.end, .end = std::min(rows.end + step, table.rows)};
  };
  using enum tbb::filter_mode;
  tbb::parallel_pipeline(
      2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
      tbb::make_filter<void, Range>(serial_in_order, next) &
          tbb::make_filter<Range, std::string>(parallel, [&](Range range) { return formatter.format(range); }) &
          tbb::make_filter<std::string, void>(serial_in_order, [&](const std::string& text) { output.write(text); }));
}

}  // namespace gdm
