#include "api/model_text.hpp"

#include <fmt/format.h>

#include "dsl/parse.hpp"
#include "model/constants.hpp"
#include "model/regression.hpp"

namespace gdm {
namespace {

using Type = Constant::Type;

[[noreturn]] void refuse(std::string_view part) {
  throw Error(
      fmt::format("what '{}' has learned cannot be written in a model; use the fitted file, or --format csv", part));
}

std::string spell(const Constant& value) {
  if (value.type == Type::text) return dsl::spell_text(value.text);
  if (value.type == Type::boolean) return value.number != 0 ? "true" : "false";
  if (value.type == Type::number) return fmt::format("{}", value.number);
  std::vector<std::string> items;
  for (const Constant& item : value.items)
    items.push_back((value.type == Type::map ? dsl::spell_text(item.key) + ": " : "") + spell(item));
  const bool is_long = items.size() > 4 && (value.type == Type::map || !value.items[0].items.empty());
  const std::string inside =
      is_long ? fmt::format("\n    {}", fmt::join(items, ",\n    ")) : fmt::format("{}", fmt::join(items, ", "));
  return value.type == Type::map ? '{' + inside + '}' : '[' + inside + ']';
}

void add_options(const Options& options, std::vector<std::string>& arguments) {
  for (const auto& [name, value] : options.written) arguments.push_back(name + " = " + spell(value));
}

Constant constant_at(const Parameter& parameter, const Factor& factor, const Value& value, int level,
                     const std::vector<int>& order) {
  const std::span<const double> numbers = value.at(level);
  const std::vector<std::string> terms =
      value.names.empty() ? term_names(parameter, factor.layout.columns) : value.names;
  if (terms.empty()) return {.number = numbers[0]};
  const bool named = parameter.shape == Shape::named || parameter.shape == Shape::per_level ||
                     factor.layout.columns[0].kind == Kind::counts;
  Constant result{.type = named ? Type::map : Type::list};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (is_matrix(parameter) && i % terms.size() == 0) result.items.push_back({.type = Type::list});
    const std::size_t place =
        parameter.shape == Shape::level_pairs ? order[i / terms.size()] * terms.size() + order[i % terms.size()] : i;
    (is_matrix(parameter) ? result.items.back() : result)
        .items.push_back({.number = numbers[place], .key = terms[i % terms.size()]});
  }
  return result;
}

class ModelWriter {
 public:
  explicit ModelWriter(const Model& model) : model_(model), source_(model.spec->program.source) {}

  std::string text() {
    std::string lines;
    for (const Factor& factor : model_.factors) {
      if (factor.ignored) {
        lines += fmt::format("# {} was constant or empty\n",
                             dsl::spell_text(model_.variables[factor.children[0]].info.name));
        continue;
      }
      for (const int level : model_.shown_order(factor)) lines += line(factor, level);
    }
    const dsl::Statement* sequence = model_.spec->sequence;
    return (sequence != nullptr ? std::string(source_.at(sequence->span)) + '\n' : "") + lets_ + lines;
  }

 private:
  /// A variable's name. A derived one gets a `let`, which also spares repeating its definition on every line.
  std::string name_of(int id) {
    const Variable& variable = model_.variables[id];
    const std::string name = dsl::spell_name(variable.info.name);
    if (variable.origin == Variable::Origin::derived && defined_.insert(id).second) {
      const std::string value = definition(model_.derivations[variable.derivation]);
      lets_ += fmt::format("let {} = {}\n", name, value);
    }
    return name;
  }

  std::string definition(const Derivation& derivation) {
    std::vector<std::string> arguments;
    if (derivation.feature == nullptr) {
      for (const int input : derivation.inputs) {
        const Variable& operand = model_.variables[input];
        const bool learned =
            operand.origin == Variable::Origin::derived && !model_.derivations[operand.derivation].state.empty();
        if (learned && !model_.spec->lets.contains(operand.info.name)) refuse(operand.info.name);
        if (model_.spec->lets.contains(operand.info.name)) name_of(input);
      }
      return std::string(source_.at(derivation.syntax->span));
    }
    for (const int input : derivation.inputs) arguments.push_back(name_of(input));
    if (derivation.outputs.size() != 1) refuse(derivation.feature->plugin.name());
    if (!derivation.state.empty()) {
      std::string written = derivation.transform->written(arguments);
      if (written.empty()) refuse(derivation.feature->plugin.name());
      return written;
    }
    add_options(derivation.feature->options, arguments);
    return fmt::format("{}({})", derivation.feature->plugin.name(), fmt::join(arguments, ", "));
  }

  /// The same, but the first mention of a category of the table lists its levels, which no table will supply.
  std::string with_levels(int id) {
    const Variable& variable = model_.variables[id];
    if (variable.origin != Variable::Origin::table || variable.info.kind != Kind::category ||
        variable.empty_is_level() || variable.levels() == 0 || !defined_.insert(id).second) {
      return name_of(id);
    }
    Constant levels{.type = Type::list};
    for (const std::string& level : variable.info.levels) levels.items.push_back({.type = Type::text, .text = level});
    return fmt::format("category({}, levels = {})", name_of(id), spell(levels));
  }

  std::string line(const Factor& factor, int level) {
    const Variable& first = model_.variables[factor.children[0]];
    if (factor.line->chain() != nullptr && factor.layout.levels > 1) refuse(factor.density().name());
    const bool p_names_levels = factor.density()->support() == category && !factor.is_regression() && !first.closed;
    std::vector<std::string> children;
    for (const int child : factor.children) children.push_back(p_names_levels ? name_of(child) : with_levels(child));
    std::vector<std::string> conditions;
    for (const int code : model_.parent_levels(factor, factor.combination(level))) {
      const int parent = factor.parents[conditions.size()];
      conditions.push_back(name_of(parent) + " = " + dsl::spell_text(model_.variables[parent].info.levels[code]));
    }
    std::vector<std::string> arguments;
    for (std::size_t p = 0; p < factor.values.size(); ++p) {
      const Parameter& parameter = factor.density().description.parameters[p];
      if (parameter.shape == Shape::opaque) refuse(factor.density().name());
      arguments.push_back(fmt::format("{} = {}", parameter.name,
                                      factor.line->formulas[p] ? formula(factor, static_cast<int>(p), level)
                                                               : spell(constant_at(parameter, factor, factor.values[p],
                                                                                   level, first.shown_order()))));
    }
    Options options = factor.line->density.options;
    for (const auto& [name, value] : factor.settings) options.written[name] = {.number = value};
    add_options(options, arguments);
    return fmt::format("{}{}{}{} ~ {}({})\n",
                       factor.line->is_per_sequence() ? "per sequence "
                       : factor.line->is_latent()     ? "latent "
                                                      : "",
                       fmt::join(children, ", "), conditions.empty() ? "" : " | ", fmt::join(conditions, ", "),
                       factor.density().name(), fmt::join(arguments, ", "));
  }

  std::string formula(const Factor& factor, int parameter, int level) {
    const Line& line = *factor.line;
    const FormulaSpec& spec = *line.formulas[parameter];
    std::string sum;
    const auto add = [&](double sign, const std::string& term) {
      sum += (sign < 0 ? (sum.empty() ? "-" : " - ") : sum.empty() ? "" : " + ") + term;
    };
    for (int k = 0; k < std::ssize(line.predictors); ++k) {
      if (line.predictors[k].parameter == parameter) add(1, predictor(factor, k, level));
    }
    for (std::size_t o = 0; o < line.offsets.size(); ++o) {
      if (line.offsets[o].parameter == parameter) add(line.offsets[o].sign, name_of(factor.offsets()[o]));
    }
    if (spec.constant != 0 || sum.empty()) add(spec.constant, fmt::format("{}", std::abs(spec.constant)));
    return spec.link.plugin != nullptr ? fmt::format("{}({})", spec.link.name(), sum) : sum;
  }

  std::string predictor(const Factor& factor, int index, int level) {
    const Call<Predictor>& call = factor.line->predictors[index].call;
    const std::vector<Constant> values = factor.regression->function(index, level).written();
    // A latent's levels are renamed after the fit, and a predictor's outputs go by position.
    if (values.empty() || !std::ranges::is_sorted(model_.variables[factor.children[0]].shown_order()))
      refuse(call.plugin.name());
    std::vector<std::string> arguments;
    for (const int input : factor.inputs_of(index)) {
      if (model_.variables[input].info.kind == Kind::counts) refuse(model_.variables[input].info.name);
      arguments.push_back(with_levels(input));
    }
    for (std::size_t p = 0; p < values.size(); ++p)
      arguments.push_back(call.plugin.description.parameters[p].name + (" = " + spell(values[p])));
    add_options(call.options, arguments);
    return fmt::format("{}({})", call.plugin.name(), fmt::join(arguments, ", "));
  }

  const Model& model_;
  const dsl::Source& source_;
  std::string lets_;
  std::set<int> defined_;
};

}  // namespace

std::string fixed_model_text(const Model& model) { return ModelWriter(model).text(); }

}  // namespace gdm
