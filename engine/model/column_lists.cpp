#include "model/column_lists.hpp"

#include <fmt/format.h>

#include "dsl/parse.hpp"
#include "dsl/suggest.hpp"

namespace gdm {
namespace {

using Syntax = dsl::Expression::Kind;

bool is_others(const dsl::Expression& item) {
  return item.is_word("others") || (item.kind == Syntax::call && item.text == "others");
}

}  // namespace

bool is_name(const dsl::Expression& expression) {
  return (expression.kind == Syntax::name && !is_others(expression)) || expression.kind == Syntax::number;
}

bool is_pattern(const dsl::Expression& expression) {
  return expression.kind == Syntax::range || expression.kind == Syntax::prefix || is_others(expression);
}

ColumnLists::ColumnLists(Model& model, const Schema& schema) : model_(model), spec_(*model.spec), schema_(schema) {
  for (std::size_t c = 0; c < schema.header.size(); ++c) positions_.emplace(schema.header[c], c);
  for (const Line& line : spec_.lines) {
    if (line.is_latent()) latents_.insert(line.syntax->columns[0].text);
  }
  for (const Line& line : spec_.lines) {
    for (const dsl::Expression& column : line.syntax->columns) claim(column);
    for (const dsl::Expression& parent : line.syntax->parents) claim(parent);
  }
  for (const dsl::Expression* column : spec_.ignored) {
    if (!is_name(*column) && !is_pattern(*column)) spec_.fail(column->span, "'ignore' takes only the table's columns");
    claim(*column);
  }
  if (spec_.weight != nullptr) claim(*spec_.weight);
  if (!spec_.sequence_column().empty()) {
    expand(spec_.sequence->columns[0]);  // it must exist
    claimed_.insert(spec_.sequence_column());
  }
}

void ColumnLists::claim(const dsl::Expression& item) {
  if (is_others(item)) return;
  if (item.kind == Syntax::named) {  // parent = "level"
    claimed_.insert(item.text);
  } else if (is_name(item) && (spec_.lets.contains(item.text) || latents_.contains(item.text))) {
    const auto let = spec_.lets.find(item.text);
    if (claimed_.insert(item.text).second && let != spec_.lets.end()) claim(*let->second->value);
  } else if (is_name(item) || is_pattern(item)) {
    if (schema_.name.empty() && is_pattern(item)) return;
    for (std::string& name : expand(item)) claimed_.insert(std::move(name));
  } else if (item.kind == Syntax::call) {
    for (const dsl::Expression* input : spec_.features.at(&item).columns) claim(*input);
  } else if (item.kind == Syntax::chain || item.kind == Syntax::unary) {
    for (const dsl::Expression& operand : item.items) {
      if (operand.kind != Syntax::number && !operand.is_word("true") && !operand.is_word("false")) claim(operand);
    }
  }
}

std::vector<std::string> ColumnLists::expand(const dsl::Expression& item) {
  if (is_name(item)) return {schema_.name.empty() ? item.text : schema_.header[position(item)]};
  // Without a table a pattern stands for one column of its own, which is enough to check the rest of the model.
  if (schema_.name.empty()) return {std::string(spec_.program.source.at(item.span))};
  if (is_others(item)) return others(item);
  std::vector<std::string> names;
  if (item.kind == Syntax::prefix) {
    std::ranges::copy_if(schema_.header, std::back_inserter(names),
                         [&](auto& name) { return name.starts_with(item.text); });
    if (names.empty()) {
      spec_.fail(item.span, fmt::format("no column of {} starts with '{}'", schema_.name, item.text),
                 "the columns are " + dsl::list_names(schema_.header, 30));
    }
    return names;
  }
  const std::size_t first = position(item.items[0]);
  const std::size_t last = position(item.items[1]);
  if (first > last) {
    spec_.fail(item.span,
               fmt::format("'{}' comes after '{}' in {}", item.items[0].text, item.items[1].text, schema_.name),
               fmt::format("write {}..{}", dsl::spell_name(item.items[1].text), dsl::spell_name(item.items[0].text)));
  }
  return {&schema_.header[first], &schema_.header[last] + 1};
}

std::vector<std::string> ColumnLists::others(const dsl::Expression& item) {
  std::vector<std::string> names;
  for (const std::string& name : schema_.header) {
    if (claimed_.contains(name)) continue;
    if (item.items.empty() || (kind_of(name) == Kind::number) == item.items[0].is_word("number")) names.push_back(name);
  }
  if (names.empty() && item.items.empty()) {
    spec_.fail(item.span, fmt::format("no column of {} is left for 'others'", schema_.name),
               "its columns are " + dsl::list_names(schema_.header, 30));
  }
  return names;
}

std::size_t ColumnLists::position(const dsl::Expression& name) const {
  if (const auto found = positions_.find(name.text); found != positions_.end()) return found->second;
  std::vector<std::string> known = schema_.header;
  known.insert(known.end(), latents_.begin(), latents_.end());
  for (const auto& let : spec_.lets) known.push_back(let.first);
  const auto close = dsl::nearest(name.text, known);
  spec_.fail(
      name.span, fmt::format("{} has no column '{}'", schema_.name, name.text),
      close ? fmt::format("did you mean {}?",
                          dsl::spell_name(*close) == *close ? "'" + *close + "'" : dsl::spell_name(*close))
      : schema_.header.size() == 1
          ? fmt::format("its only column is '{}'; if a title stands above the header, add --skip", schema_.header[0])
          : "its columns are " + dsl::list_names(schema_.header, 30));
}

Kind ColumnLists::kind_of(const std::string& column) {
  if (schema_.name.empty()) return Kind::number;
  return model_.inferred[column] = schema_.kind_of(column);
}

}  // namespace gdm
