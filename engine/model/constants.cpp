#include "model/constants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "data/levels.hpp"
#include "dsl/suggest.hpp"
#include "model/operators.hpp"

namespace gdm {
namespace {

using Syntax = dsl::Expression::Kind;
using Type = Constant::Type;

std::optional<Constant> folded(const dsl::Source& source, const dsl::Expression& expression,
                               const std::vector<Constant>& operands) {
  const auto is_arithmetic = [](const std::string& sign) { return operator_of(sign) <= Operator::power; };
  if (!std::ranges::all_of(operands, [](const Constant& c) { return c.type == Type::number; }) ||
      !std::ranges::all_of(expression.operators, is_arithmetic)) {
    return std::nullopt;
  }
  const bool unary = expression.kind == Syntax::unary;
  double value = unary ? 0 : operands[0].number;
  for (std::size_t i = 0; i < expression.operators.size(); ++i) {
    apply(operator_of(expression.operators[i]), 1, &value, &operands[unary ? i : i + 1].number);
  }
  if (!std::isfinite(value)) source.fail(expression.span, "this has no finite value");
  return Constant{.number = value, .text = fmt::format("{}", value)};
}

[[noreturn]] void refuse(const Parameter& parameter, const std::string& cause, const std::string& remedy = {}) {
  throw ArgumentError(parameter.name, fmt::format("'{}' {}", parameter.name, cause), remedy);
}

void check_number(const Parameter& parameter, const Constant& value) {
  if (value.type != Type::number)
    refuse(parameter, parameter.shape == Shape::scalar ? "must be a number" : "must hold numbers");
  // A certainty can be written, although it cannot be learned.
  if (!contains(parameter.domain == unit ? simplex : parameter.domain, value.number)) {
    refuse(parameter, fmt::format("must be {}, but {} {}", describe(parameter.domain),
                                  parameter.shape == Shape::scalar ? "is" : "holds", value.text));
  }
}

void check_vector(const Parameter& parameter, const Constant& value) {
  if (value.items.empty()) {
    refuse(parameter, "must be a list or a map", "write it as [0.4, 0.6] or, by name, as {F: 0.4, M: 0.6}");
  }
  double sum = 0;
  for (const Constant& item : value.items) {
    check_number(parameter, item);
    sum += item.number;
  }
  if (parameter.domain == increasing &&
      std::ranges::adjacent_find(value.items, std::greater_equal(), &Constant::number) != value.items.end())
    refuse(parameter, "must rise from each number to the next");
  if (parameter.domain == simplex && std::abs(sum - 1) > 1e-6) {
    refuse(parameter, fmt::format("must sum to 1, but sums to {:.7g}", sum),
           "a fraction such as 1/3 can be written as it is");
  }
}

}  // namespace

std::optional<Constant> constant_of(const dsl::Source& source, const dsl::Expression& expression) {
  if (expression.kind == Syntax::number) return Constant{.number = expression.number, .text = expression.text};
  if (expression.kind == Syntax::string) return Constant{.type = Type::text, .text = expression.text};
  if (expression.is_word("true") || expression.is_word("false")) {
    return Constant{.type = Type::boolean, .number = expression.text == "true" ? 1.0 : 0.0, .text = expression.text};
  }
  const bool is_map = expression.kind == Syntax::map;
  const bool is_operation = expression.kind == Syntax::unary || expression.kind == Syntax::chain;
  if (!is_map && !is_operation && expression.kind != Syntax::list) return std::nullopt;

  Constant result{.type = is_map ? Type::map : Type::list};
  std::set<std::string_view> keys;
  for (const dsl::Expression& item : expression.items) {
    if (is_map && !keys.insert(item.text).second)
      source.fail(item.head, fmt::format("'{}' is given twice", item.text), "remove one");
    const dsl::Expression& written = is_map ? item.items[0] : item;
    std::optional<Constant> value = constant_of(source, written);
    if (!value && is_operation) return std::nullopt;
    if (!value)
      source.fail(written.span, "a list or a map holds only fixed values", "write a number, or a text in quotes");
    if (is_map) value->key = item.text;
    result.items.push_back(std::move(*value));
  }
  return is_operation ? folded(source, expression, result.items) : result;
}

bool accepts(const Option& option, const Constant& value) {
  if (value.type == Type::text) return std::ranges::find(option.words, value.text) != option.words.end();
  if (option.type == Option::Type::boolean) return value.type == Type::boolean;
  if (option.type == Option::Type::list) return value.type == Type::list && !value.items.empty();
  return option.type != Option::Type::word && value.type == Type::number && value.number >= option.lowest &&
         value.number <= option.highest && (option.type == Option::Type::number || contains(count, value.number));
}

Constant option_value(const dsl::Source& source, const Option& option, const dsl::Expression& expression) {
  if (expression.kind == Syntax::call && expression.text == "tune") {
    source.fail(expression.head, "tune(...) is not supported yet", "write one value");
  }
  const Constant value =
      constant_of(source, expression).value_or(Constant{.type = Type::text, .text = expression.text});
  if (accepts(option, value)) return value;
  const auto close = dsl::nearest(value.text, option.words);
  source.fail(expression.span, fmt::format("'{}' must be {}", option.name, describe(option)),
              close ? fmt::format("did you mean \"{}\"?", *close) : "");
}

std::string describe(const Option& option) {
  std::vector<std::string> forms;
  if (option.type == Option::Type::boolean) forms.emplace_back("true or false");
  if (option.type == Option::Type::list) forms.emplace_back("a list");
  if (option.type == Option::Type::number || option.type == Option::Type::whole) {
    forms.push_back(fmt::format("a {}number {}", option.type == Option::Type::whole ? "whole " : "",
                                option.highest == infinity
                                    ? fmt::format("of {} or more", option.lowest)
                                    : fmt::format("from {} to {}", option.lowest, option.highest)));
  }
  for (const std::string& word : option.words) forms.push_back('"' + word + '"');
  return fmt::format("{}", fmt::join(forms, " or "));
}

void check_fixed(const Parameter& parameter, const Constant& value) {
  if (parameter.shape == Shape::named) {
    if (value.type != Type::map) refuse(parameter, "must be a map", "write it as {\"name\": 0.4, \"other\": 0.6}");
    for (const Constant& item : value.items) check_number(parameter, item);
    return;
  }
  // A map names the levels of a column of counts, and one number stands for each of a vector's.
  if ((parameter.shape == Shape::scalar && value.type != Type::map) ||
      (parameter.shape == Shape::per_column && is_elementwise(parameter.domain) && value.type == Type::number)) {
    check_number(parameter, value);
  } else if (!is_matrix(parameter)) {
    check_vector(parameter, value);
  } else {
    const auto is_row = [&](const Constant& row) {
      return row.type == Type::list && row.items.size() == value.items.size();
    };
    if (value.type != Type::list || !std::ranges::all_of(value.items, is_row)) {
      refuse(parameter, "must be a square matrix", "write it row by row, as [[1, 0], [0, 1]]");
    }
    for (const Constant& row : value.items) check_vector(parameter, row);
  }
}

std::vector<double> fixed_numbers(const Parameter& parameter, const Constant& value,
                                  const std::vector<ColumnInfo>& columns) {
  if (value.type == Type::number) return std::vector<double>(size_of(parameter, columns), value.number);
  if (parameter.shape == Shape::named) {
    std::vector<double> numbers;
    std::ranges::transform(value.items, std::back_inserter(numbers), &Constant::number);
    return numbers;
  }
  const bool by_level =
      parameter.shape == Shape::per_level || parameter.shape == Shape::level_pairs || columns[0].kind == Kind::counts;
  if (parameter.shape == Shape::scalar && !by_level) refuse(parameter, "must be a number");
  const std::vector<std::string> names = term_names(parameter, columns);
  // A level that a map of probabilities leaves out is impossible.
  if (value.items.size() != names.size() && (value.type != Type::map || parameter.domain != simplex)) {
    refuse(parameter,
           fmt::format("has {} entries, but there are {} {}", value.items.size(), names.size(),
                       parameter.shape == Shape::between_levels ? "gaps between levels"
                       : by_level                               ? "levels"
                                                                : "columns"),
           fmt::format("give one for each of {}", dsl::list_names(names)));
  }

  std::vector<double> numbers;
  std::vector<std::string> keys;
  for (const Constant& item : value.items) {
    if (!is_matrix(parameter)) numbers.push_back(item.number);
    std::ranges::transform(item.items, std::back_inserter(numbers), &Constant::number);
    keys.push_back(item.key);
  }
  if (value.type != Type::map) return numbers;
  std::vector<double> placed(names.size());
  const std::vector<std::int32_t> places = match_levels(keys, names);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (places[i] < 0)
      refuse(parameter, fmt::format("names '{}', which is not here", keys[i]), dsl::suggest(keys[i], names, "names"));
    placed[places[i]] += numbers[i];
  }
  return placed;
}

std::vector<std::string> term_names(const Parameter& parameter, const std::vector<ColumnInfo>& columns) {
  if (parameter.shape == Shape::opaque || parameter.shape == Shape::named) return {};
  if (parameter.shape == Shape::per_level || parameter.shape == Shape::level_pairs || columns[0].kind == Kind::counts)
    return columns[0].levels;
  std::vector<std::string> names;
  if (parameter.shape == Shape::between_levels) {
    for (std::size_t k = 1; k < columns[0].levels.size(); ++k)
      names.push_back(columns[0].levels[k - 1] + '|' + columns[0].levels[k]);
    return names;
  }
  if (parameter.shape != Shape::scalar) std::ranges::transform(columns, std::back_inserter(names), &ColumnInfo::name);
  return names;
}

std::size_t size_of(const Parameter& parameter, const std::vector<ColumnInfo>& columns) {
  if (parameter.shape == Shape::opaque || parameter.shape == Shape::named) return 0;
  if (parameter.shape == Shape::level_pairs) return columns[0].levels.size() * columns[0].levels.size();
  if (parameter.shape == Shape::between_levels) return std::max<std::size_t>(columns[0].levels.size(), 1) - 1;
  if (parameter.shape == Shape::per_level || columns[0].kind == Kind::counts) return columns[0].levels.size();
  return parameter.shape == Shape::square   ? columns.size() * columns.size()
         : parameter.shape == Shape::scalar ? 1
                                            : columns.size();
}

}  // namespace gdm
