#include "model/line.hpp"

#include <fmt/format.h>

#include <gdm/growing.hpp>

#include "model/constants.hpp"

namespace gdm {
namespace {

using Syntax = dsl::Expression::Kind;

/// Whether every value of `range` is one of `domain`.
bool lies_within(Domain range, Domain domain) {
  if (range == domain) return true;
  if (!is_elementwise(range) || !is_elementwise(domain) || domain == count) return false;
  return bounds_of(range).lower >= bounds_of(domain).lower && bounds_of(range).upper <= bounds_of(domain).upper;
}

class LineChecker {
 public:
  LineChecker(const dsl::Statement& statement, const dsl::Source& source, const Registry& registry)
      : source_(source), registry_(registry), calls_(source, registry) {
    line.syntax = &statement;
    std::vector<Option> extra;
    if (statement.kind != dsl::Statement::Kind::factor)
      extra.push_back({.name = "levels", .type = Option::Type::whole, .summary = {}, .lowest = 1, .highest = 1e4});
    line.density = density_of(*statement.value, extra);
    line.as_chain = line.density.plugin.as<Chain>();
    if (line.is_latent() && !is_categorical(line.density.plugin->support()))
      source_.fail(statement.value->head, "a latent variable must be a category", "write categorical(levels = 2)");
    check_fixed_values(source_, line.density);
    for (int p = 0; p < std::ssize(line.parameters()); ++p) check_parameter(p);
    if (line.chain() != nullptr) check_chain();
    if ((line.is_regression() || !line.written_priors().empty()) && !line.is_field() &&
        !line.lack_of_gradients().empty()) {
      source_.fail(statement.value->head,
                   fmt::format("'{}' {}, so its parameters take neither priors nor predictors",
                               line.density.plugin.name(), line.lack_of_gradients()),
                   "give them values, or choose another density");
    }
  }

  Line line;

 private:
  /// A predictor that stands alone gives the first parameter of a density that it names.
  [[nodiscard]] Call<Density> density_of(const dsl::Expression& written, const std::vector<Option>& extra) const {
    const Registry::Entry* predictor =
        calls(written, PluginKind::density) ? nullptr : registry_.find(PluginKind::predictor, written.text);
    const Registry::Entry* density =
        predictor != nullptr ? registry_.find(PluginKind::density, Named<Predictor>(*predictor)->density()) : nullptr;
    if (density == nullptr) return calls_.check<Density>(written, PluginKind::density, extra);
    Call<Density> call{{}, Named<Density>(*density)};
    call.syntax = &written;
    call.parameters.resize(density->description.parameters.size());
    call.parameters.at(0).formula = &written;
    return call;
  }

  void check_chain() const {
    const dsl::Span head = line.density.syntax->head;
    const std::string& name = line.density.plugin.name();
    if (line.is_per_sequence())
      source_.fail(head, fmt::format("'{}' runs along a sequence, so it cannot be drawn once for each", name),
                   "remove 'per sequence'");
    if (!line.is_field() && line.is_regression())
      source_.fail(head, fmt::format("the parameters of '{}' cannot follow from columns", name),
                   "give it parents instead");
    if (!line.is_field()) return;
    if (line.predictors.size() != 1 || !line.offsets.empty() || line.formulas[0]->link.plugin != nullptr ||
        line.formulas[0]->constant != 0 || line.grows())
      source_.fail(head,
                   fmt::format("'{}' needs one predictor that learns from gradients, and nothing beside it", name),
                   fmt::format("write {}(linear(word))", name));
    if (!line.syntax->parents.empty() || line.is_latent())
      source_.fail(head, fmt::format("'{}' is for a column without parents", name),
                   "make them inputs of its predictor");
  }

  void check_parameter(int p) {
    const Parameter& parameter = line.parameters()[p];
    const Argument& argument = line.density.parameters[p];
    if (parameter.domain == count && !argument.fixed && argument.formula == nullptr) {
      source_.fail(
          line.density.span_of(parameter.name),
          fmt::format("'{}' is a whole number, which cannot be learned", parameter.name),
          fmt::format("give it a value or a column, as in {}({} = 10)", line.density.plugin.name(), parameter.name));
    }
    line.priors.push_back(check_prior(calls_, source_, argument.prior, parameter, parameter.name));
    line.formulas.emplace_back();
    if (argument.formula != nullptr) line.formulas[p] = formula(p, *argument.formula);
  }

  [[nodiscard]] bool calls(const dsl::Expression& item, PluginKind kind) const {
    return item.kind == Syntax::call && registry_.find(kind, item.text) != nullptr;
  }

  [[nodiscard]] bool has_predictor(const dsl::Expression& item) const {
    return calls(item, PluginKind::predictor) ||
           std::ranges::any_of(item.items, [&](const dsl::Expression& inner) { return has_predictor(inner); });
  }

  FormulaSpec formula(int p, const dsl::Expression& written) {
    const Parameter& parameter = line.parameters()[p];
    if (parameter.domain == covariance || parameter.domain == increasing || parameter.shape == Shape::level_pairs ||
        parameter.shape == Shape::named) {
      source_.fail(written.span,
                   fmt::format("'{}' must be {}, which no link gives", parameter.name, describe(parameter.domain)),
                   "give it a value, or remove this argument to learn it");
    }
    FormulaSpec result;
    const bool is_call = written.kind == Syntax::call && !calls(written, PluginKind::predictor);
    // Around a predictor only a link can stand; this gives a misspelt one the right suggestion.
    const bool has_link = is_call && (has_predictor(written) ||
                                      (calls(written, PluginKind::link) && !calls(written, PluginKind::feature)));
    const bool is_unknown = written.kind == Syntax::call && !has_link && !calls(written, PluginKind::feature);
    if (!has_link && !is_unknown && !has_predictor(written)) {
      if (parameter.domain == simplex)
        source_.fail(written.span,
                     fmt::format("'{}' has a number for each level, so it cannot be one column", parameter.name),
                     fmt::format("write {} = softmax(linear({}))", parameter.name, source_.at(written.span)));
      line.offsets.push_back({.parameter = p, .syntax = &written});
      return {.link = {}, .range = parameter.domain, .direct = true};
    }
    if (has_link) {
      result.link = Named<Link>(calls_.look_up(written, PluginKind::link));
      if (written.items.size() != 1 || written.items[0].kind == Syntax::named || written.items[0].kind == Syntax::prior)
        source_.fail(written.span, "a link takes one predictor, or one sum",
                     fmt::format("write {}(linear(x, z))", written.text));
    }
    const dsl::Expression& sum = has_link ? written.items[0] : written;
    const std::size_t first = line.predictors.size();
    add_terms(p, sum, 1, result);
    const std::span predictors = std::span(line.predictors).subspan(first);
    share_intercept(parameter, predictors);
    for (const PredictorSpec& predictor : predictors) {
      const bool adapts = predictor.call.plugin->range() == any_domain;
      if (predictor.call.plugin->range() == real || (adapts && predictor.call.syntax != &written)) continue;
      if (predictor.call.syntax != &written)
        source_.fail(predictor.call.syntax->head,
                     fmt::format("'{}' takes no link, and cannot be part of a sum", predictor.call.plugin.name()));
      result.range = adapts ? parameter.domain : predictor.call.plugin->range();
    }
    if (has_link) result.range = result.link->range();
    if (!lies_within(result.range, parameter.domain)) fail_range(parameter, result.range, written, sum);
    return result;
  }

  void add_terms(int p, const dsl::Expression& item, double sign, FormulaSpec& formula) {
    const auto adds = [](const std::string& op) { return op == "+" || op == "-"; };
    if (const auto constant = constant_of(source_, item); constant && constant->type == Constant::Type::number) {
      formula.constant += sign * constant->number;
    } else if (item.kind == Syntax::chain && adds(item.operators[0]) && has_predictor(item)) {
      for (std::size_t i = 0; i < item.items.size(); ++i)
        add_terms(p, item.items[i], i > 0 && item.operators[i - 1] == "-" ? -sign : sign, formula);
    } else if (item.kind == Syntax::call && !calls(item, PluginKind::feature) && sign > 0) {
      add_predictor(p, item);
    } else if (has_predictor(item)) {
      source_.fail(item.span, "a predictor can only be added to others, inside one link",
                   "write it as in exp(linear(x, z) + log(exposure))");
    } else {
      line.offsets.push_back({.parameter = p, .syntax = &item, .sign = sign});
    }
  }

  void add_predictor(int p, const dsl::Expression& written) {
    PredictorSpec predictor{
        .parameter = p, .call = calls_.check<Predictor>(written, PluginKind::predictor), .priors = {}};
    const auto earlier = std::ranges::count(line.predictors, p, &PredictorSpec::parameter);
    for (std::size_t q = 0; q < predictor.call.parameters.size(); ++q) {
      const Argument& argument = predictor.call.parameters[q];
      const Parameter& parameter = predictor.call.plugin.description.parameters[q];
      const dsl::Span span = predictor.call.span_of(parameter.name);
      if (argument.shared) {
        source_.fail(span, "only a whole predictor can be shared",
                     fmt::format("write shared {} = ..., or make the parents inputs of one predictor",
                                 line.parameters()[p].name));
      }
      if (argument.formula != nullptr)
        source_.fail(span, "this must be a fixed value or have a prior",
                     "a prior is written with '~', as in weights ~ normal(0, 1)");
      const std::string path = fmt::format("{}.{}{}", line.parameters()[p].name, parameter.name,
                                           earlier > 0 ? std::to_string(earlier + 1) : "");
      predictor.priors.push_back(check_prior(calls_, source_, argument.prior, parameter, path));
    }
    line.predictors.push_back(std::move(predictor));
  }

  /// The intercept of a sum is that of the predictor that says something about it, or else of the first. A location
  /// that is compared with learned cuts has none.
  void share_intercept(const Parameter& parameter, std::span<PredictorSpec> predictors) const {
    const auto writes = [](const PredictorSpec& predictor) { return predictor.call.spans.contains("intercept"); };
    const auto fixes = [](const PredictorSpec& predictor) {
      const auto& parameters = predictor.call.plugin.description.parameters;
      const auto place = std::ranges::find(parameters, std::string_view("intercept"), &Parameter::name);
      return place != parameters.end() && predictor.call.parameters[place - parameters.begin()].fixed;
    };
    bool taken = std::ranges::any_of(predictors, writes);
    for (std::size_t q = 0; q < line.parameters().size() && parameter.domain == real; ++q) {
      const Argument& other = line.density.parameters[q];
      if (line.parameters()[q].domain != increasing || other.fixed || predictors.empty()) continue;
      taken = true;
      if (!other.shared || line.syntax->parents.empty() || line.density.parameters[predictors[0].parameter].shared)
        continue;
      source_.fail(line.density.span_of(line.parameters()[q].name),
                   "shared cuts leave each level's predictor without an intercept",
                   "make the parents inputs of one predictor, as in linear(g, cross(x, g))");
    }
    bool learned = false;
    for (PredictorSpec& predictor : predictors) {
      if (writes(predictor) && !fixes(predictor) && std::exchange(learned, true))
        source_.fail(predictor.call.span_of("intercept"), "a sum has one intercept", "remove this argument");
      predictor.has_intercept = writes(predictor) || !std::exchange(taken, true);
    }
  }

  [[noreturn]] void fail_range(const Parameter& parameter, Domain range, const dsl::Expression& written,
                               const dsl::Expression& sum) const {
    std::vector<std::string> links;
    for (const Registry::Entry& entry : registry_.entries()) {
      const auto* link = dynamic_cast<const Link*>(entry.plugin);
      if (link == nullptr || link->range() != (parameter.domain == nonnegative ? positive : parameter.domain)) continue;
      links.insert(dynamic_cast<const CurvedLink*>(link) == nullptr ? links.begin() : links.end(),
                   entry.description.name);
    }
    const std::string_view inner = source_.at(sum.span);
    source_.fail(written.kind == Syntax::call ? written.head : written.span,
                 fmt::format("'{}' must be {}, but {} gives {}{}", parameter.name, describe(parameter.domain),
                             written.kind == Syntax::call ? "'" + written.text + "'" : "this sum",
                             range == unit ? "one number " : "", describe(range)),
                 !links.empty()             ? fmt::format("write {} = {}({})", parameter.name, links[0], inner)
                 : parameter.domain == real ? fmt::format("write {} = {}", parameter.name, inner)
                                            : "give it a value or a column");
  }

  const dsl::Source& source_;
  const Registry& registry_;
  CallChecker calls_;
};

}  // namespace

bool PredictorSpec::fixes(const Term& term) const {
  if (call.parameters.empty()) return false;
  const std::optional<Constant>& fixed = call.parameters[term.parameter].fixed;
  return fixed && (call.plugin.description.parameters[term.parameter].shape == Shape::scalar ||
                   std::ranges::count(fixed->items, term.name, &Constant::key) > 0);
}

bool Line::grows() const {
  return std::ranges::any_of(
      predictors, [](const PredictorSpec& predictor) { return predictor.call.plugin.as<Growing>() != nullptr; });
}

bool Line::is_regression() const {
  return std::ranges::any_of(formulas, [](const auto& formula) { return formula.has_value(); });
}

std::string_view Line::first_learned() const {
  const auto is_fixed = [](const Argument& argument) { return argument.fixed.has_value(); };
  for (int p = 0; p < std::ssize(formulas); ++p) {
    const auto learns_weights = [&](const PredictorSpec& predictor) {
      if (predictor.parameter == p && predictor.call.parameters.empty()) return true;
      const auto& own = predictor.call.plugin.description.parameters;
      for (std::size_t q = 0; q < own.size() && predictor.parameter == p; ++q) {
        if (!is_fixed(predictor.call.parameters[q]) &&
            (predictor.has_intercept || own[q].name != std::string_view("intercept")))
          return true;
      }
      return false;
    };
    if (formulas[p] ? std::ranges::any_of(predictors, learns_weights) : !is_fixed(density.parameters[p]))
      return parameters()[p].name;
  }
  return {};
}

std::string_view Line::lack_of_gradients() const {
  const Named<Density>& plugin = density.plugin;
  if (plugin.as<Sloped>() == nullptr &&
      (is_regression() ? plugin.as<Response>() == nullptr : plugin.as<Differentiable>() == nullptr))
    return "has no gradients";
  if (plugin.as<Prior>() == nullptr || plugin->joint()) return {};
  Values known;
  for (int p = 0; p < std::ssize(formulas); ++p) {
    const bool is_learned =
        formulas[p] ? std::ranges::count(predictors, p, &PredictorSpec::parameter) > 0 : !density.parameters[p].fixed;
    known.push_back({.role = Role::fixed, .numbers = {is_learned ? missing_number : 1}});
  }
  const Bounds bounds = plugin.as<Prior>()->bounds(known);
  return (std::isnan(bounds.lower) || std::isnan(bounds.upper)) && learns()
             ? "learns the edge of its support, where it has no gradient"
             : "";
}

bool Line::is_absorbed(int parameter, int level) const {
  const auto cuts = std::ranges::find(parameters(), increasing, &Parameter::domain) - parameters().begin();
  if (cuts == std::ssize(parameters()) || parameters()[parameter].domain != real) return false;
  return !density.parameters[cuts].fixed && !priors[cuts] && !priors[parameter] &&
         (level <= 0 || !density.parameters[cuts].shared);
}

std::vector<const PriorSpec*> Line::written_priors() const {
  std::vector<const PriorSpec*> all;
  for (const PriorPtr& prior : priors) all.push_back(prior.get());
  for (const PredictorSpec& predictor : predictors) {
    for (const PriorPtr& prior : predictor.priors) all.push_back(prior.get());
  }
  std::erase(all, nullptr);
  return all;
}

Line check_line(const dsl::Statement& statement, const dsl::Source& source, const Registry& registry,
                std::vector<const dsl::Expression*>& columns) {
  Line line = LineChecker(statement, source, registry).line;
  for (const PredictorSpec& predictor : line.predictors)
    columns.insert(columns.end(), predictor.call.columns.begin(), predictor.call.columns.end());
  for (const OffsetSpec& offset : line.offsets) columns.push_back(offset.syntax);
  return line;
}

}  // namespace gdm
