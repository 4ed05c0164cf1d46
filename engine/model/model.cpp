#include "model/model.hpp"

#include <fmt/format.h>

#include <numeric>

#include "data/levels.hpp"
#include "model/regression.hpp"

namespace gdm {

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
  std::erase_if(ids, [&](int id) { return variables[id].modelled; });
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

std::vector<int> Model::sources(int variable) const {
  std::vector<int> result;
  for (std::set<int, std::greater<>> pending = {variable}; !pending.empty(); pending.erase(pending.begin())) {
    const Variable& next = variables[*pending.begin()];
    if (next.origin == Variable::Origin::derived) {
      pending.insert(derivations[next.derivation].inputs.begin(), derivations[next.derivation].inputs.end());
    } else {
      result.insert(result.begin(), *pending.begin());
    }
  }
  return result;
}

void bind(const Model& model, Factor& factor) {
  if (factor.ignored) {
    factor.distribution = nullptr;
  } else if (factor.is_regression()) {
    factor.distribution = std::make_shared<RegressionDistribution>(model, factor);
  } else {
    Layout layout = factor.layout;
    for (const auto& [name, value] : factor.settings)
      layout.options.written.try_emplace(name, Constant{.number = value});
    factor.distribution = pointing_at(model.spec->program.source, factor.line->density,
                                      [&] { return factor.density()->bind(layout, factor.values); });
  }
}

bool learns(const Factor& factor) {
  return std::ranges::any_of(factor.values, [](const Value& value) { return value.role != Role::fixed; });
}

}  // namespace gdm
