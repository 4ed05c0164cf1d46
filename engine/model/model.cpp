#include "model/model.hpp"

#include <fmt/format.h>

#include <numeric>

#include "data/levels.hpp"
#include "model/family.hpp"
#include "model/quadrature.hpp"
#include "model/regression.hpp"

namespace gdm {
namespace {

std::vector<int> roots(const Model& model, int variable, bool stop_at_lines) {
  std::vector<int> result;
  for (std::set<int, std::greater<>> pending = {variable}; !pending.empty(); pending.erase(pending.begin())) {
    const Variable& next = model.variables[*pending.begin()];
    if (next.origin == Variable::Origin::derived &&
        !(stop_at_lines && (next.modelled || model.derivations[next.derivation].shift() != 0))) {
      const std::vector<int>& inputs = model.derivations[next.derivation].inputs;
      pending.insert(inputs.begin(), inputs.end());
    } else {
      result.insert(result.begin(), *pending.begin());
    }
  }
  return result;
}

}  // namespace

std::int64_t Derivation::shift() const {
  const auto* shifting = feature != nullptr ? feature->plugin.as<Shifting>() : nullptr;
  return shifting != nullptr ? shifting->shift(feature->options) : 0;
}

bool Model::ties_rows() const {
  return spec->sequence != nullptr && std::ranges::any_of(spec->lines, [](const Line& line) {
           return line.chain() != nullptr || line.is_per_sequence();
         });
}

std::vector<int> Variable::shown_order() const {
  std::vector<int> codes(info.levels.size());
  std::iota(codes.begin(), codes.end(), 0);
  if (origin != Origin::latent) return codes;
  std::vector<std::string> sorted = info.levels;
  sort_levels(sorted);
  return match_levels(sorted, info.levels);
}

std::vector<int> Model::parent_levels(const Factor& factor, int combination) const {
  std::vector<int> levels(factor.parents.size());
  for (std::size_t p = levels.size(); p-- > 0; combination /= variables[factor.parents[p]].levels()) {
    levels[p] = combination % variables[factor.parents[p]].levels();
  }
  return levels;
}

std::string Model::combination_name(const Factor& factor, int combination) const {
  std::vector<std::string> parts;
  for (const int level : parent_levels(factor, combination)) {
    const ColumnInfo& parent = variables[factor.parents[parts.size()]].info;
    parts.push_back(parent.name + '=' + parent.levels[level]);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<int> Model::shown_order(const Factor& factor) const {
  std::vector<int> combinations = {0};
  for (const int parent : factor.parents) {
    const std::vector<int> levels = variables[parent].shown_order();
    std::vector<int> longer;
    for (const int combination : combinations) {
      for (const int level : levels) longer.push_back(combination * variables[parent].levels() + level);
    }
    combinations = std::move(longer);
  }
  if (factor.level_of.empty()) return combinations;
  for (int& combination : combinations) combination = factor.level_of[combination];
  std::erase(combinations, Factor::not_here);
  return combinations;
}

std::vector<int> Model::used() const {
  std::set<int> ids;
  for (const Factor& factor : factors) {
    for (const auto* some : {&factor.children, &factor.parents, &factor.inputs}) ids.insert(some->begin(), some->end());
  }
  return {ids.begin(), ids.end()};
}

std::vector<int> Model::inputs() const {
  std::vector<int> ids = used();
  std::erase_if(ids, [&](int id) {
    const auto is_modelled = [&](int origin) { return variables[origin].modelled; };
    return variables[id].origin == Variable::Origin::latent ||
           (variables[id].parent ? is_modelled(id) : std::ranges::all_of(origins(id), is_modelled));
  });
  return ids;
}

std::vector<int> Model::needs(int input) const {
  const auto is_shifted = [&](int id) {
    return variables[id].origin == Variable::Origin::derived && derivations[variables[id].derivation].shift() != 0;
  };
  const bool shifts = std::ranges::any_of(origins(input), is_shifted);
  std::vector<int> ids = variables[input].parent || shifts ? sources(input) : origins(input);
  std::erase_if(ids, [&](int id) { return variables[id].modelled && (shifts || !variables[input].parent); });
  return ids;
}

std::vector<int> Model::factors_of(int variable) const {
  std::vector<int> positions;
  for (int f = 0; f < std::ssize(factors); ++f) {
    if (std::ranges::find(factors[f].children, variable) != factors[f].children.end()) positions.push_back(f);
  }
  return positions;
}

std::optional<int> Model::find(std::string_view name) const {
  for (const int id : used()) {
    if (variables[id].info.name == name) return id;
  }
  const auto found =
      std::ranges::find_if(variables, [&](const Variable& variable) { return variable.info.name == name; });
  return found == variables.end() ? std::nullopt : std::optional(static_cast<int>(found - variables.begin()));
}

std::vector<std::string> Model::names(const std::vector<int>& ids) const {
  std::vector<std::string> result;
  for (const int id : ids) result.push_back(variables[id].info.name);
  return result;
}

std::vector<ColumnInfo> Model::infos(const std::vector<int>& ids) const {
  std::vector<ColumnInfo> result;
  for (const int id : ids) result.push_back(variables[id].info);
  return result;
}

std::vector<int> Model::sources(int variable) const { return roots(*this, variable, false); }
std::vector<int> Model::origins(int variable) const { return roots(*this, variable, true); }

void bind(const Model& model, Factor& factor) {
  factor.distribution = factor.regression = nullptr;
  if (factor.ignored) return;
  if (factor.is_regression())
    factor.distribution = factor.regression = std::make_shared<RegressionDistribution>(model, factor);
  pointing_at(model.spec->program.source, factor.line->density, [&] {
    if (!factor.solution.empty()) factor.distribution = predictive_distribution(model, factor);
    if (factor.distribution) return;
    Layout layout = factor.layout;
    for (const auto& [name, value] : factor.settings)
      layout.options.written.try_emplace(name, Constant{.number = value});
    factor.distribution = factor.density()->bind(layout, factor.values);
  });
}

std::shared_ptr<const Distribution> completed_distribution(const Model& model, const Factor& factor) {
  const bool is_one_number =
      !factor.density()->joint() && model.variables[factor.children[0]].info.kind == Kind::number;
  return is_one_number && !factor.ignored && dynamic_cast<const Indirect*>(factor.distribution.get()) == nullptr
             ? blamed(factor.density().name(), complete_by_quadrature(factor.distribution, factor.density()->support()))
             : factor.distribution;
}

bool learns(const Factor& factor) {
  return std::ranges::any_of(factor.values, [](const Value& value) { return value.role != Role::fixed; });
}

}  // namespace gdm
