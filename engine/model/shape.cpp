// Gives each factor the combinations of its parents that it serves, and room for its values.

#include <fmt/format.h>

#include "data/levels.hpp"
#include "data/numbers.hpp"
#include "dsl/parse.hpp"
#include "dsl/suggest.hpp"
#include "model/constants.hpp"
#include "model/model.hpp"
#include "model/regression.hpp"

namespace gdm {
namespace {

constexpr double most_combinations = 1e6;
constexpr int most_separate_predictors = 1000;

int count_combinations(const Model& model, const Factor& factor) {
  double combinations = 1;
  for (const int parent : factor.parents) combinations *= model.variables[parent].levels();
  if (combinations > most_combinations) {
    model.spec->fail(factor.line->syntax->parents[0].span,
                     fmt::format("these parents have {:.0f} combinations of levels, and the limit is {:.0f}",
                                 combinations, most_combinations),
                     "use fewer parents, or ones with fewer levels");
  }
  return static_cast<int>(combinations);
}

/// The combinations that meet a factor's conditions.
std::vector<int> matching_combinations(const Model& model, const Factor& factor) {
  std::vector<int> combinations = {0};
  for (const int id : factor.parents) {
    const Variable& parent = model.variables[id];
    int first = 0;
    int end = parent.levels();
    for (const auto& [variable, level] : factor.conditions) {
      if (variable != id) continue;
      first = match_levels({level->text}, parent.info.levels)[0];
      end = first + 1;
      if (first >= 0) continue;
      model.spec->fail(level->span, fmt::format("'{}' has no level '{}'", parent.info.name, level->text),
                       dsl::suggest(level->text, parent.info.levels, "levels"));
    }
    std::vector<int> longer;
    for (const int combination : combinations) {
      for (int level = first; level < end; ++level) longer.push_back(combination * parent.levels() + level);
    }
    combinations = std::move(longer);
  }
  return combinations;
}

/// Gives each combination to the factor with the most conditions among those that match it.
void share_out(Model& model, int child, std::vector<Factor*> factors) {
  const std::string& name = model.variables[child].info.name;
  const dsl::Span last_line = factors.back()->line->syntax->span;
  std::ranges::stable_sort(factors, std::greater(), [](const Factor* factor) { return factor->conditions.size(); });
  std::vector<const Factor*> owners(count_combinations(model, *factors[0]));
  for (Factor* factor : factors) {
    std::vector<int> served;
    for (const int combination : matching_combinations(model, *factor)) {
      const Factor*& owner = owners[combination];
      if (owner != nullptr && owner->conditions.size() == factor->conditions.size()) {
        model.spec->fail(
            factor->line->syntax->span,
            fmt::format("'{}' already has a density for {}", name, model.combination_name(*factor, combination)),
            "remove one");
      }
      if (owner == nullptr) owner = factor, served.push_back(combination);
    }
    if (child != factor->children[0] && served != factor->combinations) {
      model.spec->fail(factor->line->syntax->span, "a line for a single level overrides only some of these columns",
                       "list them all in that line");
    }
    factor->combinations = std::move(served);
  }
  if (const auto gap = std::ranges::find(owners, nullptr); gap != owners.end()) {
    model.spec->fail(last_line,
                     fmt::format("'{}' has no density for {}", name,
                                 model.combination_name(*factors[0], static_cast<int>(gap - owners.begin()))),
                     "add a line for that level, or a general line");
  }
}

void assign_combinations(Model& model) {
  std::vector<std::vector<Factor*>> factors_of(model.variables.size());
  for (Factor& factor : model.factors) {
    for (const int child : factor.children) factors_of[child].push_back(&factor);
  }
  std::set<const Factor*> partial;
  for (const Factor& factor : model.factors) {
    for (const int child : factor.children) {
      const auto& factors = factors_of[child];
      if (factors.size() > 1 || !factor.conditions.empty()) partial.insert(&factor);
    }
  }
  for (Factor& factor : model.factors) {
    if (!partial.contains(&factor)) continue;
    for (const int child : factor.children) {
      if (!factors_of[child].empty()) share_out(model, child, std::exchange(factors_of[child], {}));
    }
  }

  // A factor that serves no combination is dropped.
  std::vector<Factor> factors;
  for (const Factor& factor : model.factors) {
    if (!partial.contains(&factor) || !factor.combinations.empty()) factors.push_back(factor);
  }
  model.factors = std::move(factors);
}

void set_levels(const Model& model, Factor& factor) {
  const int combinations = count_combinations(model, factor);
  if (std::ssize(factor.combinations) == combinations) factor.combinations.clear();
  factor.layout.levels = factor.combinations.empty() ? combinations : static_cast<int>(factor.combinations.size());
  if (factor.combinations.empty()) return;
  factor.level_of.assign(combinations, Factor::not_here);
  for (int level = 0; level < factor.layout.levels; ++level) factor.level_of[factor.combinations[level]] = level;
}

/// `budget` is how many more numbers the model may have.
void set_values(const Factor& written, Values& values, double& budget) {
  const Call<Density>& call = written.line->density;
  for (std::size_t p = 0; p < call.parameters.size(); ++p) {
    const Parameter& parameter = call.plugin.description.parameters[p];
    const Argument& argument = call.parameters[p];
    Value& value = values.emplace_back();
    value.role = argument.fixed ? Role::fixed : argument.shared ? Role::shared : Role::learned;
    value.size = size_of(parameter, written.layout.columns);
    const std::size_t copies = argument.formula != nullptr   ? 0
                               : value.role == Role::learned ? written.layout.levels
                                                             : 1;
    budget -= static_cast<double>(copies * value.size);
    if (budget < 0) {
      throw ArgumentError({}, fmt::format("the model would have more than {:.0f} parameters", most_parameters),
                          "use fewer levels or columns");
    }
    value.numbers = argument.fixed ? fixed_numbers(parameter, *argument.fixed, written.layout.columns)
                                   : std::vector<double>(copies * value.size);
    if (parameter.shape != Shape::named || !argument.fixed) continue;
    std::ranges::transform(argument.fixed->items, std::back_inserter(value.names), &Constant::key);
    value.size = value.names.size();
  }
}

void check_levels(const Model& model, const Factor& factor) {
  const Variable& child = model.variables[factor.children[0]];
  const ColumnInfo& info = child.info;
  if (info.kind != Kind::category) return;
  if (factor.density()->support() == binary && info.levels.size() > 2) {
    model.spec->fail(
        factor.line->density.syntax->head,
        fmt::format("'{}' needs two levels, but '{}' has {}: {}", factor.density().name(), info.name,
                    info.levels.size(), dsl::list_names(info.levels)),
        "use a density for any number of levels, or name a level that means a missing cell with --missing");
  }
  const auto is_number = [](const std::string& level) { return plain_number(level).has_value(); };
  if (factor.density()->ordered() && child.origin == Variable::Origin::table && !child.closed &&
      !std::ranges::all_of(info.levels, is_number)) {
    model.spec->fail(
        child.span,
        fmt::format("'{}' needs the order of the levels of '{}', which are words", factor.density().name(), info.name),
        fmt::format("list them from the lowest up: category({}, levels = [\"{}\"])", dsl::spell_name(info.name),
                    fmt::join(std::span(info.levels).first(std::min<std::size_t>(info.levels.size(), 8)), "\", \"")));
  }
}

void shape_predictors(const Model& model, Factor& factor) {
  for (int k = 0; k < std::ssize(factor.line->predictors); ++k) {
    const PredictorSpec& predictor = factor.line->predictors[k];
    const int copies = factor.values[predictor.parameter].role == Role::shared ? 1 : factor.layout.levels;
    if (copies > most_separate_predictors) {
      model.spec->fail(factor.line->syntax->parents[0].span,
                       fmt::format("these parents ask for {} separate regressions, and the limit is {}", copies,
                                   most_separate_predictors),
                       "make them inputs of the predictor instead");
    }
    pointing_at(model.spec->program.source, predictor.call,
                [&] { predictor.call.plugin->check(predictor_layout(model, factor, k)); });
    factor.predictors.emplace_back(copies);
  }
}

}  // namespace

void shape_factors(Model& model) {
  const dsl::Source& source = model.spec->program.source;
  assign_combinations(model);
  double budget = most_parameters;
  for (Factor& factor : model.factors) {
    set_levels(model, factor);
    factor.layout.columns = model.infos(factor.children);
    // What a density does by default under parents, such as smoothing, a written prior takes the place of.
    factor.layout.has_parents =
        (factor.line->chain() != nullptr ? !factor.line->is_latent() : !factor.parents.empty()) &&
        factor.line->written_priors().empty() && !factor.is_regression();
    factor.layout.options = factor.line->density.options;
    check_levels(model, factor);
    pointing_at(source, factor.line->density, [&] { set_values(factor, factor.values, budget); });
    shape_predictors(model, factor);
    if (!learns(factor)) bind(model, factor);
  }
}

}  // namespace gdm
