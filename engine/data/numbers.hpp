#pragma once

// Cells as numbers, apart from the reader's fast path.

#include <cstdint>
#include <optional>
#include <string_view>

namespace gdm {

/// The value of a finite number written in the plain way, such as -1.5e3.
std::optional<double> plain_number(std::string_view text);

/// Whether the text is one of the usual marks for a missing number, such as NA or ?.
bool is_missing_mark(std::string_view text);

/// The decimal mark that a cell proves a file to use, or 0: 1,5 proves a comma, and 1,234 proves nothing.
char proven_decimal_mark(std::string_view text);

struct ParsedCell {
  enum class Is : std::uint8_t { number, missing, word, infinite, ambiguous };

  Is is = Is::word;
  double value = 0;
};

/// `decimal_mark` is the one proven for the file, or 0.
ParsedCell parse_cell(std::string_view text, char decimal_mark);

}  // namespace gdm
