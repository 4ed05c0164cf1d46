#include "model/spec.hpp"

#include <fmt/format.h>

#include "dsl/parse.hpp"
#include "model/column_lists.hpp"

namespace gdm {
namespace {

using Syntax = dsl::Expression::Kind;

class SpecChecker {
 public:
  SpecChecker(Spec& spec, const Registry& registry)
      : spec_(spec), source_(spec.program.source), registry_(registry), calls_(source_, registry) {}

  void check(const dsl::Statement& statement) {
    using enum dsl::Statement::Kind;
    for (const dsl::Expression& column : statement.columns) check_features(column);
    switch (statement.kind) {
      case factor:
      case latent:
      case per_sequence:
        add_line(statement);
        break;
      case let:
        check_features(*statement.value);
        if (!spec_.lets.emplace(statement.columns[0].text, &statement).second) {
          spec_.fail(statement.columns[0].span, fmt::format("'{}' is defined twice", statement.columns[0].text),
                     "rename one");
        }
        break;
      case ignore:
        for (const dsl::Expression& column : statement.columns) spec_.ignored.push_back(&column);
        break;
      case weight:
        if (spec_.weight != nullptr) spec_.fail(statement.span, "a model has only one 'weight' line", "remove one");
        spec_.weight = statement.columns.data();
        break;
      case fit:
        if (spec_.method) spec_.fail(statement.span, "a model has only one 'fit' line", "remove one");
        spec_.method = calls_.check<Optimiser>(*statement.value, PluginKind::method,
                                               {{.name = "conditional", .type = Option::Type::boolean, .summary = {}}});
        break;
      case sequence:
        if (spec_.sequence != nullptr) spec_.fail(statement.span, "a model has only one 'sequence' line", "remove one");
        if (!statement.columns.empty() && !is_name(statement.columns[0]))
          spec_.fail(statement.columns[0].span, "this must be one column of the table", "write its name alone");
        spec_.sequence = &statement;
    }
  }

  /// Finds the features within a column or a formula.
  void check_features(const dsl::Expression& column) {
    if (column.kind == Syntax::call && column.text == "others") {
      if (column.items.size() == 1 && (column.items[0].is_word("number") || column.items[0].is_word("category")))
        return;
      spec_.fail(column.span, "'others' can be narrowed only to one kind of column",
                 "write others, others(number) or others(category)");
    }
    if (column.kind == Syntax::call) {
      const auto& call = spec_.features[&column] = calls_.check<Feature>(column, PluginKind::feature);
      for (const dsl::Expression* input : call.columns) check_features(*input);
    } else {
      for (const dsl::Expression& item : column.items) check_features(item);
    }
  }

 private:
  void add_line(const dsl::Statement& statement) {
    for (const dsl::Expression& parent : statement.parents) check_features(parent);
    std::vector<const dsl::Expression*> inputs;
    spec_.lines.push_back(check_line(statement, source_, registry_, inputs));
    for (const dsl::Expression* input : inputs) check_features(*input);
  }

  Spec& spec_;
  const dsl::Source& source_;
  const Registry& registry_;
  CallChecker calls_;
};

}  // namespace

Spec::Spec(dsl::Source text, const Registry& registry) : program(dsl::parse(std::move(text))) {
  SpecChecker checker(*this, registry);
  for (const dsl::Statement& statement : program.statements) checker.check(statement);
  const auto require_sequence = [&](dsl::Span span, std::string_view what) {
    if (sequence == nullptr)
      fail(span, fmt::format("'{}' needs to know the sequences", what),
           "add the line 'sequence COLUMN', or 'sequence' alone if the whole table is one");
  };
  for (const Line& line : lines) {
    if (line.chain() != nullptr) require_sequence(line.density.syntax->head, line.density.plugin.name());
    if (line.is_per_sequence()) require_sequence(line.syntax->columns[0].span, "per sequence");
  }
  for (const auto& [syntax, call] : features) {
    if (call.plugin.as<Shifting>() != nullptr) require_sequence(syntax->head, call.plugin.name());
  }
  if (lines.empty()) fail({}, "the model has no '~' line", "start with one such as: species ~ categorical()");
}

Spec::Spec(dsl::Source text, dsl::Expression formula, const Registry& registry) : program{.source = std::move(text)} {
  SpecChecker(*this, registry).check_features(program.statements.emplace_back().value.emplace(std::move(formula)));
}

}  // namespace gdm
