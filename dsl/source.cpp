#include "dsl/source.hpp"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

namespace gdm::dsl {
namespace {

constexpr int context_characters = 80;  // shown on each side of the caret

icu::UnicodeString decode(std::string_view text) {
  return icu::UnicodeString::fromUTF8(text).findAndReplace("\t", " ").findAndReplace(u"\uFEFF", "");
}

/// The terminal cells that a text takes.
std::size_t width(const icu::UnicodeString& text) {
  std::size_t cells = 0;
  for (int i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    const UChar32 character = text.char32At(i);
    const int breadth = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    if (u_charType(character) == U_NON_SPACING_MARK) continue;
    cells += breadth == U_EA_WIDE || breadth == U_EA_FULLWIDTH ? 2 : 1;
  }
  return cells;
}

}  // namespace

std::string_view Source::at(Span span) const {
  return std::string_view(text).substr(span.begin, span.end - span.begin);
}

int Source::line_of(Span span) const {
  int line = 1;
  for (std::size_t i = 0; i < span.begin; ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) ++line;
  }
  return line;
}

void Source::fail(Span span, std::string_view cause, std::string_view remedy) const {
  const std::size_t line_begin = at({0, span.begin}).find_last_of("\r\n") + 1;
  const std::size_t line_end = std::min(text.find_first_of("\r\n", span.begin), text.size());
  icu::UnicodeString before = decode(at({line_begin, span.begin}));
  icu::UnicodeString after = decode(at({span.begin, line_end}));
  icu::UnicodeString marked = decode(at({span.begin, std::min(span.end, line_end)}));
  const int column = before.countChar32() + 1;
  if (before.length() > context_characters) before.replace(0, before.length() - context_characters, "...");
  if (after.length() > context_characters) after.replace(context_characters, after.length(), "...");
  marked.truncate(context_characters);

  std::string shown;
  (before + after).toUTF8String(shown);
  const int line = line_of(span);
  std::string report =
      fmt::format("{}:{}:{}: error: {}\n{:5} | {}\n      | {}{:~<{}}", name, line, column, cause, line, shown,
                  std::string(width(before), ' '), '^', std::max<std::size_t>(width(marked), 1));
  if (!remedy.empty()) report += fmt::format("\n      = {}", remedy);
  throw Diagnostic(report);
}

}  // namespace gdm::dsl
