#pragma once

#include <string>
#include <string_view>

namespace gdm {

bool is_utf8(std::string_view text);

/// The text without differences of letter case or of how accents are composed.
std::string fold(std::string_view text);

/// The text with control characters, other than line ends and tabs, spelt out, so that it cannot steer a terminal.
std::string printable(std::string_view text);

/// A cell for a message: in quotes, on one line, and cut short.
std::string quote(std::string_view text);

/// Whether a spreadsheet would run the cell as a formula, after any apostrophes that guard it.
bool looks_like_formula(std::string_view cell);

}  // namespace gdm
