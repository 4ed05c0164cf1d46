#include "data/made_columns.hpp"

#include <fmt/format.h>

#include <unordered_map>

namespace gdm {

ColumnPtr column_of_numbers(std::string name, std::span<const double> numbers) {
  const auto column = std::make_shared<Column>(ColumnInfo{.name = std::move(name)}, std::ssize(numbers));
  if (!numbers.empty()) std::ranges::copy(numbers, column->numbers(0));
  column->extent.add(numbers.data(), column->rows);
  column->count_missing();
  return column;
}

ColumnPtr column_of_texts(std::string name, const std::vector<std::string>& texts, Kind kind) {
  const auto column = std::make_shared<Column>(ColumnInfo{.name = std::move(name), .kind = kind}, std::ssize(texts));
  if (texts.empty()) return column;
  if (kind == Kind::text) {
    column->arena->adopt({column->texts(0), std::ranges::copy(texts, column->texts(0)).out});
  } else {
    std::unordered_map<std::string_view, std::int32_t> codes = {{"", empty_code}};
    std::ranges::transform(texts, column->codes(0), [&](const std::string& text) {
      const auto [found, is_new] = codes.try_emplace(text, static_cast<std::int32_t>(column->info.levels.size()));
      if (is_new) column->info.levels.push_back(text);
      return found->second;
    });
  }
  column->count_missing();
  return column;
}

std::string cell_text(const Column& column, std::int64_t row) {
  if (column.is_missing(row)) return {};
  if (column.info.kind == Kind::category) return column.info.levels[column.code(row)];
  return column.info.kind == Kind::text ? std::string(column.text(row)) : fmt::format("{}", column.number(row));
}

}  // namespace gdm
