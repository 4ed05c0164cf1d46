// The wording of syntax errors. The grammar only says what it expected, and where.

#include <fmt/format.h>

#include <cctype>

#include "dsl/suggest.hpp"
#include "dsl/tokens.hpp"

namespace gdm::dsl::grammar {
namespace {

bool is_word_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || (byte & 0x80) != 0;
}

/// The word or the sign that starts at `offset`.
Span token_at(const Source& source, std::size_t offset) {
  std::size_t end = offset;
  while (end < source.text.size() && end < offset + 40 && is_word_byte(source.text[end])) ++end;
  while (end < source.text.size() && (source.text[end] & 0xC0) == 0x80) ++end;
  return {offset, std::min(std::max(end, offset + 1), source.text.size())};
}

/// A misspelt keyword reads as a column followed by something unexpected.
std::string misspelt_keyword(std::string_view line_so_far) {
  if (!line_so_far.ends_with(' ')) return {};
  const auto keyword =
      nearest(line_so_far.substr(0, line_so_far.size() - 1), {"latent", "let", "ignore", "weight", "sequence", "fit"});
  return keyword ? fmt::format("did you mean '{}'?", *keyword) : "";
}

std::string remedy_for(const Source& source, Span token, std::string_view expected) {
  const std::string_view found = source.at(token);
  const std::string_view before = source.at({0, token.begin});
  const std::string_view line_so_far = before.substr(before.find_last_of("\r\n") + 1);
  if (found.starts_with("\u201C") || found.starts_with("\u2018")) return "use straight quotes: \"like this\"";
  if (found.starts_with("\u2212") || found.starts_with("\u2013")) return "write a minus as '-'";
  if (found == ";") return "put each statement on a line of its own";
  if (found == "/" && line_so_far.empty()) return "a comment starts with '#'";
  if (expected.find("brackets") != std::string_view::npos && !found.empty() && is_word_byte(found[0])) {
    return fmt::format("write {}()", found);
  }
  if (!expected.starts_with("'~'") && !expected.starts_with("','")) return {};
  if (std::string keyword = misspelt_keyword(line_so_far); !keyword.empty()) return keyword;
  if (found == "." || (!found.empty() && is_word_byte(found[0]))) {
    return "separate items with commas, and put a name with spaces or punctuation in backticks: `Sp. Def`";
  }
  return expected.starts_with("'~'") ? "a line of a model reads like this: height | sex ~ normal()" : "";
}

}  // namespace

void fail_expected(const Source& source, std::size_t offset, std::string_view expected) {
  const Span token = token_at(source, offset);
  const std::string_view found = source.at(token);
  if ((found == "\"" || found == "'") && source.text.find(found, token.end) == std::string::npos) {
    source.fail(token, "this string is never closed", fmt::format("end it with {}", found));
  }
  const bool at_line_end = found.empty() || found == "\n" || found == "\r";
  source.fail(token,
              at_line_end ? fmt::format("expected {}, but the line ends", expected)
                          : fmt::format("expected {}, but found '{}'", expected, found),
              remedy_for(source, token, expected));
}

void fail_unclosed(const Source& source, std::size_t opened, std::size_t offset, char closer) {
  // An open bracket swallows the statements below it, so an error there is best shown at the bracket.
  const std::size_t line_end = source.text.find_first_of("\r\n", opened);
  const std::string_view rest = source.at({std::min(line_end, offset), source.text.size()});
  const auto count = [&](char bracket) { return std::ranges::count(rest, bracket); };
  if (offset == source.text.size() || (line_end < offset && count(closer) <= count(source.text[opened]))) {
    source.fail({opened, opened + 1}, fmt::format("this '{}' is never closed", source.text[opened]),
                fmt::format("add the missing '{}'", closer));
  }
  fail_expected(source, offset, fmt::format("',' or '{}'", closer));
}

}  // namespace gdm::dsl::grammar
