#include "data/fields.hpp"

#include <vector>

namespace gdm {

std::string_view describe(FieldCursor::Fault fault) {
  return fault == FieldCursor::Fault::unclosed_quote
             ? "a quote opens in this row and never closes; close it, or write a quote that is text as \"\" within "
               "quotes"
             : "a cell in this row goes on after its closing quote; write a quote that is text as \"\" within quotes";
}

std::size_t whole_records(std::string_view text, char separator) {
  constexpr std::size_t none = std::string_view::npos;
  const FieldCursor syntax(nullptr, nullptr, separator);

  // A quote opens a field only as its first character; elsewhere it is text, as in 5'11".
  std::vector<std::pair<std::size_t, std::size_t>> quoted;
  for (std::size_t at = text.find('"'); at != none; at = text.find('"', at + 1)) {
    std::size_t before = at;
    while (before > 0 && syntax.is_space(text[before - 1])) --before;
    if (before > 0 && !syntax.ends_field(text[before - 1])) continue;
    std::size_t close = text.find('"', at + 1);
    while (close != none && close + 1 < text.size() && text[close + 1] == '"') close = text.find('"', close + 2);
    quoted.emplace_back(at, close);
    if (close == none) break;
    at = close;
  }

  // A carriage return at the very end may be half of a line end.
  for (std::size_t at = text.size() - (text.ends_with('\r') ? 1 : 0); at-- > 0;) {
    if (!FieldCursor::is_line_end(text[at])) continue;
    while (!quoted.empty() && quoted.back().first > at) quoted.pop_back();
    if (quoted.empty() || quoted.back().second < at) return at + 1;
  }
  return 0;
}

}  // namespace gdm
