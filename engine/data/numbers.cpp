#include "data/numbers.hpp"

#include <fast_float/fast_float.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace gdm {
namespace {

std::optional<double> any_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, value);
  return result.ptr == end && result.ec != std::errc::invalid_argument ? std::optional(value) : std::nullopt;
}

/// The value with `decimal` as the decimal mark and the other mark, if it is there, between groups of three digits.
std::optional<double> number_with(char decimal, std::string_view text) {
  const char grouping = decimal == '.' ? ',' : '.';
  const std::size_t first_digit = text.find_first_not_of("+-");
  if (text.size() > 400 || first_digit > 1) return std::nullopt;
  const std::string_view whole = text.substr(first_digit, text.find(decimal) - first_digit);
  if (whole.find(grouping) != std::string_view::npos) {
    if (whole[0] == '0' || whole[0] == grouping) return std::nullopt;
    for (std::size_t i = 0; i < whole.size(); ++i) {
      if ((whole[i] == grouping) != ((whole.size() - i) % 4 == 0)) return std::nullopt;
    }
  }
  if (text.find(grouping, first_digit + whole.size()) != std::string_view::npos) return std::nullopt;
  std::string plain(text);
  std::erase(plain, grouping);
  std::ranges::replace(plain, decimal, '.');
  return any_number(plain);
}

/// "1 234,5" as "1.234,5", or with a point as "1,234.5": a space, of any width, can only be between thousands.
std::optional<double> spaced_number(std::string_view text) {
  if (text.size() > 400 || text.find_first_of(" \xC2\xE2") == std::string_view::npos) return std::nullopt;
  const char decimal = text.find(',') != std::string_view::npos ? ',' : '.';
  std::string grouped(text);
  for (const std::string_view space : {" ", "\u00A0", "\u202F"}) {
    for (std::size_t at = 0; (at = grouped.find(space)) != std::string::npos;)
      grouped.replace(at, space.size(), 1, decimal == ',' ? '.' : ',');
  }
  return number_with(decimal, grouped);
}

}  // namespace

std::optional<double> plain_number(std::string_view text) {
  const auto value = any_number(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

bool is_missing_mark(std::string_view text) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"na", "n/a", "nan", "null", "?"}, [&](auto mark) {
    return mark.size() == text.size() && strncasecmp(mark.data(), text.data(), mark.size()) == 0;
  });
}

char proven_decimal_mark(std::string_view text) {
  const bool point = number_with('.', text).has_value();
  const bool comma = number_with(',', text).has_value();
  return point == comma ? '\0' : point ? '.' : ',';
}

ParsedCell parse_cell(std::string_view text, char decimal_mark) {
  using enum ParsedCell::Is;
  if (text.empty() || is_missing_mark(text)) return {.is = missing};
  if (const auto spaced = spaced_number(text)) return {.is = number, .value = *spaced};
  const auto value = decimal_mark == 0 ? any_number(text) : number_with(decimal_mark, text);
  if (!value) return {.is = number_with('.', text) || number_with(',', text) ? ambiguous : word};
  return {.is = std::isnan(*value) ? missing : std::isinf(*value) ? infinite : number, .value = *value};
}

}  // namespace gdm
