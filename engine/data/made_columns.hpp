#pragma once

// Columns that are made in memory rather than read from a file.

#include "data/table.hpp"

namespace gdm {

/// NaN is a missing cell.
ColumnPtr column_of_numbers(std::string name, std::span<const double> numbers);

/// An empty text is a missing cell. `kind` is a category or text.
ColumnPtr column_of_texts(std::string name, const std::vector<std::string>& texts, Kind kind = Kind::category);

/// A cell as a file would hold it; empty if it is missing.
std::string cell_text(const Column& column, std::int64_t row);

}  // namespace gdm
