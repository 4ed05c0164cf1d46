#include "data/text.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "data/numbers.hpp"

namespace gdm {

bool is_utf8(std::string_view text) {
  char bits = 0;
  for (const char byte : text) bits = static_cast<char>(bits | byte);
  if (U8_IS_SINGLE(bits)) return true;
  UChar32 character = 0;
  for (std::size_t next = 0; next < text.size() && character >= 0;) U8_NEXT(text.data(), next, text.size(), character);
  return character >= 0;
}

std::string fold(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* composer = icu::Normalizer2::getNFCInstance(status);
  std::string folded;
  return composer->normalize(icu::UnicodeString::fromUTF8(text).foldCase(), status).toUTF8String(folded);
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t next = 0; next < text.size();) {
    const std::string_view rest = text.substr(next);
    UChar32 character = 0;
    U8_NEXT(text.data(), next, text.size(), character);
    const std::string_view bytes = rest.substr(0, rest.size() - (text.size() - next));
    if (character >= 0 && (character == '\n' || character == '\t' || u_charType(character) != U_CONTROL_CHAR)) {
      result += bytes;
    } else {
      for (const char byte : bytes) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return result;
}

std::string quote(std::string_view text) {
  std::size_t end = std::min({text.size(), text.find_first_of("\r\n"), std::size_t{60}});
  while (end > 0 && end < text.size() && U8_IS_TRAIL(text[end])) --end;
  return fmt::format("'{}{}'", text.substr(0, end), end < text.size() ? "..." : "");
}

bool looks_like_formula(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of('\''), cell.size()));
  return cell.size() > 1 && std::string_view("=+-@\t\r").find(cell[0]) != std::string_view::npos && !plain_number(cell);
}

}  // namespace gdm
