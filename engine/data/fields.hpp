#pragma once

// The syntax of a record: RFC 4180, with any line end, and with spaces around a field ignored.

#include <cstdint>
#include <cstring>
#include <string_view>

namespace gdm {

/// Walks over whole records. The text ends with a line end, which stops every scan. Quotes are undone in place.
class FieldCursor {
 public:
  enum class Fault : std::uint8_t { none, unclosed_quote, text_after_quote };

  FieldCursor(char* begin, char* text_end, char field_separator)
      : at(begin), end(text_end), separator(field_separator) {}

  static bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }
  [[nodiscard]] bool ends_field(char byte) const { return byte == separator || is_line_end(byte); }
  [[nodiscard]] bool is_space(char byte) const { return (byte == ' ' || byte == '\t') && byte != separator; }

  /// Reads a field, and stops at the separator or line end after it.
  std::string_view field() {
    while (is_space(*at)) ++at;
    quoted = *at == '"';
    char* first = at;
    char* last = nullptr;
    if (quoted) {
      last = unquote();
    } else {
      while (!ends_field(*at)) ++at;
      last = at;
    }
    while (first < last && is_space(*first)) ++first;
    while (first < last && is_space(last[-1])) --last;
    return {first, last};
  }

  /// Steps over a separator and returns true, or over a line end and returns false.
  bool advance() {
    if (*at++ == separator) return true;
    if (at[-1] == '\r' && at < end && *at == '\n') ++at;
    ++lines;
    return false;
  }

  char* at;
  char* end;
  char separator;
  std::int64_t lines = 0;  // line ends passed
  bool quoted = false;     // the last field was
  Fault fault = Fault::none;

 private:
  /// Returns the end of the field's text, which now starts where its opening quote stood.
  char* unquote() {
    char* out = at++;
    for (; at < end && (*at != '"' || *++at == '"'); ++at) {
      if (*at == '\r' && at + 1 < end && at[1] == '\n') continue;
      lines += is_line_end(*at) ? 1 : 0;
      *out++ = *at;
    }
    if (at == end) {
      fault = Fault::unclosed_quote;
      *--at = '\n';
    }
    while (is_space(*at)) ++at;
    if (!ends_field(*at)) fault = Fault::text_after_quote;
    while (!ends_field(*at)) ++at;
    return out;
  }
};

/// The cause and remedy of a fault.
std::string_view describe(FieldCursor::Fault fault);

/// The length of the longest start of `text` that holds only whole records; `text` starts with a record.
std::size_t whole_records(std::string_view text, char separator);

}  // namespace gdm
