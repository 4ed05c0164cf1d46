#include "model/spec.hpp"

#include <fmt/format.h>

#include "dsl/parse.hpp"
#include "dsl/suggest.hpp"
#include "model/constants.hpp"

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
        spec_.lines.push_back(line(statement));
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
        spec_.method = calls_.check<Optimiser>(*statement.value, PluginKind::method);
        break;
      case sequence:
      case per_sequence:
        spec_.fail(statement.span, "sequences are not supported yet");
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
  Line line(const dsl::Statement& statement) {
    Line line{.syntax = &statement, .density = {}, .regression = {}};
    std::vector<Option> extra;
    if (line.is_latent())
      extra.push_back({.name = "levels", .type = Option::Type::whole, .summary = {}, .lowest = 1, .highest = 1e4});
    for (const dsl::Expression& parent : statement.parents) check_features(parent);
    line.density = calls_.check<Density>(*statement.value, PluginKind::density, extra);
    if (line.is_latent() && !is_categorical(line.density.plugin->support())) {
      spec_.fail(statement.value->head, "a latent variable must be a category", "write categorical(levels = 2)");
    }
    check_fixed_values(line.density);
    const auto& parameters = line.density.plugin.description.parameters;
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      const Argument& argument = line.density.parameters[p];
      const dsl::Span span = line.density.span_of(parameters[p].name);
      if (argument.prior != nullptr)
        spec_.fail(span, "a prior on a density's parameter is not supported yet",
                   "only a predictor's weights and intercept take one");
      if (argument.formula == nullptr) continue;
      if (argument.shared) spec_.fail(span, "a shared predictor is not supported yet", "remove the parents instead");
      line.regression = regression(line, static_cast<int>(p));
    }
    return line;
  }

  void check_fixed_values(const Call<Density>& call) const {
    pointing_at(source_, call, [&] {
      for (std::size_t p = 0; p < call.parameters.size(); ++p) {
        if (call.parameters[p].fixed) check_fixed(call.plugin.description.parameters[p], *call.parameters[p].fixed);
      }
    });
  }

  RegressionSpec regression(const Line& line, int index) {
    const Parameter& parameter = line.density.plugin.description.parameters[index];
    const dsl::Expression& formula = *line.density.parameters[index].formula;
    const dsl::Expression* inner = &formula;
    RegressionSpec result;
    result.parameter = index;
    require_call(formula);
    if (line.density.plugin.as<CategoricalResponse>() == nullptr || line.density.parameters.size() != 1) {
      spec_.fail(formula.span, fmt::format("regression with '{}' is not supported yet", line.density.plugin.name()),
                 "only a category can depend on a predictor");
    }
    // Around another call only a link can stand; this gives a misspelt one the right suggestion.
    const bool wraps_call = formula.items.size() == 1 && formula.items[0].kind == Syntax::call;
    if (registry_.find(PluginKind::link, formula.text) != nullptr ||
        (wraps_call && registry_.find(PluginKind::predictor, formula.items[0].text) != nullptr)) {
      result.link = Named<Link>(calls_.look_up(formula, PluginKind::link));
      if (formula.items.size() != 1)
        spec_.fail(formula.span, "a link takes one predictor", fmt::format("write {}(linear(x, z))", formula.text));
      inner = formula.items.data();
      require_call(*inner);
    }
    result.predictor = calls_.check<Predictor>(*inner, PluginKind::predictor);
    check_range(parameter, result, formula);
    for (const dsl::Expression* column : result.predictor.columns) check_features(*column);
    for (std::size_t p = 0; p < result.predictor.parameters.size(); ++p) {
      const Argument& argument = result.predictor.parameters[p];
      const dsl::Span span = result.predictor.span_of(result.predictor.plugin.description.parameters[p].name);
      if (argument.shared) spec_.fail(span, "sharing a predictor's parameter is not supported yet");
      if (argument.formula != nullptr)
        spec_.fail(span, "this must be a fixed value or have a prior",
                   "a prior is written with '~', as in weights ~ normal(0, 1)");
      result.priors.push_back(argument.prior != nullptr ? prior(*argument.prior) : PriorSpec());
    }
    return result;
  }

  void require_call(const dsl::Expression& formula) const {
    if (formula.kind == Syntax::call) return;
    if (formula.kind == Syntax::name) {
      spec_.fail(formula.span, "reading a parameter from a column is not supported yet",
                 "write a number, or remove this argument to learn it");
    }
    spec_.fail(formula.span,
               formula.kind == Syntax::chain ? "sums of predictors and offsets are not supported yet"
                                             : "expected a predictor here",
               "write one predictor, as in logistic(linear(x, z))");
  }

  void check_range(const Parameter& parameter, const RegressionSpec& regression, const dsl::Expression& formula) const {
    const Domain range =
        regression.link.plugin != nullptr ? regression.link->range() : regression.predictor.plugin->range();
    if (range == parameter.domain) return;
    std::vector<std::string> links;
    for (const Registry::Entry& entry : registry_.entries()) {
      const auto* link = dynamic_cast<const Link*>(entry.plugin);
      if (link == nullptr || link->range() != parameter.domain) continue;
      links.insert(dynamic_cast<const CurvedLink*>(link) == nullptr ? links.begin() : links.end(),
                   entry.description.name);
    }
    if (links.empty()) spec_.fail(formula.span, fmt::format("regression of '{}' is not supported yet", parameter.name));
    spec_.fail(
        formula.head,
        fmt::format("'{}' must be {}, but '{}' gives {}{}", parameter.name, describe(parameter.domain), formula.text,
                    range == unit ? "one number " : "", describe(range)),
        fmt::format("write {} = {}({})", parameter.name, links[0], source_.at(regression.predictor.syntax->span)));
  }

  [[nodiscard]] PriorSpec prior(const dsl::Expression& written) const {
    const auto call = calls_.check<Density>(written, PluginKind::density);
    check_fixed_values(call);
    PriorSpec result{.density = call.plugin.as<Prior>(), .parameters = {}};
    if (result.density == nullptr) {
      spec_.fail(written.head, fmt::format("'{}' as a prior is not supported yet", written.text), "write normal(0, 1)");
    }
    for (std::size_t p = 0; p < call.parameters.size(); ++p) {
      const char* name = call.plugin.description.parameters[p].name;
      if (!call.parameters[p].fixed) {
        spec_.fail(call.span_of(name), fmt::format("learning a prior's '{}' is not supported yet", name),
                   "give it a value, as in normal(0, 1)");
      }
      result.parameters.push_back(call.parameters[p].fixed->number);
    }
    return result;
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
  if (lines.empty()) fail({}, "the model has no '~' line", "start with one such as: species ~ categorical()");
}

Spec::Spec(dsl::Source text, dsl::Expression formula, const Registry& registry) : program{.source = std::move(text)} {
  SpecChecker(*this, registry).check_features(program.statements.emplace_back().value.emplace(std::move(formula)));
}

}  // namespace gdm
