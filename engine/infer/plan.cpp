#include "infer/plan.hpp"

namespace gdm {
namespace {

double cells_over(const Model& model, const auto& scope) {
  double cells = 1;
  for (const int id : scope) cells *= model.variables[id].levels();
  return cells;
}

/// For each combination of `varying`, its number among the combinations of `scope` when the rest are at level 0.
std::vector<std::int32_t> project(const Model& model, const std::vector<int>& varying, const std::vector<int>& scope) {
  std::vector<std::int32_t> numbers = {0};
  for (const int id : varying) {
    const auto place = std::ranges::find(scope, id);
    const int stride =
        place == scope.end() ? 0 : static_cast<int>(cells_over(model, std::span(place + 1, scope.end())));
    std::vector<std::int32_t> longer;
    for (const std::int32_t number : numbers) {
      for (int level = 0; level < model.variables[id].levels(); ++level) longer.push_back(number + level * stride);
    }
    numbers = std::move(longer);
  }
  return numbers;
}

}  // namespace

Plan::Plan(const Model& model, std::vector<int> hidden_variables, const std::vector<std::vector<int>>& asked,
           const std::vector<int>& roots)
    : hidden(std::move(hidden_variables)) {
  std::map<std::vector<int>, int> by_scope;
  const auto table_over = [&](const std::vector<int>& scope) {
    const auto [entry, is_new] = by_scope.try_emplace(scope);
    return is_new ? entry->second = add_table(model, scope) : entry->second;
  };
  const auto is_hidden = [&](int id) { return std::ranges::binary_search(hidden, id); };
  table_over({});
  for (const int id : hidden) own_tables.push_back(table_over({id}));
  for (const std::vector<int>& scope : asked) asked_tables.push_back(table_over(scope));

  for (const Factor& factor : model.factors) {
    std::vector<int> scope;
    std::ranges::copy_if(factor.parents, std::back_inserter(scope), is_hidden);
    const bool child_hidden = is_hidden(factor.children[0]);
    if (child_hidden) scope.push_back(factor.children[0]);
    const auto same = std::ranges::find_if(groupings, [&](const Grouping& grouping) {
      return grouping.factor->parents == factor.parents && grouping.factor->combinations == factor.combinations;
    });
    uses.push_back({.table = table_over(scope),
                    .grouping = static_cast<int>(same - groupings.begin()),
                    .child_hidden = child_hidden});
    if (same == groupings.end()) groupings.push_back({.factor = &factor, .observed = {}, .slots = {}});
  }
  factor_cells = static_cast<std::int64_t>(std::min(cells, most_cells));
  eliminate(model, roots);
}

int Plan::add_table(const Model& model, std::vector<int> scope) {
  const double size = cells_over(model, scope);
  tables.push_back({.scope = std::move(scope),
                    .first = static_cast<std::int64_t>(std::min(cells, most_cells)),
                    .cells = static_cast<std::int64_t>(std::min(size, most_cells))});
  cells += size;
  return static_cast<int>(tables.size()) - 1;
}

/// Greedy: the variable with the smallest cluster goes first.
void Plan::eliminate(const Model& model, const std::vector<int>& roots) {
  std::map<int, std::set<int>> tables_with;
  for (int t = 0; t < std::ssize(tables); ++t) {
    for (const int id : tables[t].scope) tables_with[id].insert(t);
  }
  const auto neighbours = [&](int id) {
    std::set<int> others;
    for (const int t : tables_with[id]) others.insert(tables[t].scope.begin(), tables[t].scope.end());
    return others;
  };
  std::map<int, double> costs;
  for (const int id : hidden) costs[id] = cells_over(model, neighbours(id));
  for (const int root : roots) costs.erase(root);

  while (!costs.empty() && cells <= most_cells) {
    const int next = std::ranges::min_element(costs, {}, [](const auto& entry) { return entry.second; })->first;
    costs.erase(next);
    std::set<int> rest = neighbours(next);
    rest.erase(next);
    Step step{.inputs = {tables_with[next].begin(), tables_with[next].end()}};
    std::vector<int> scope(rest.begin(), rest.end());
    scope.push_back(next);
    const bool in_place = step.inputs.size() == 1 && tables[step.inputs[0]].scope == scope;
    step.cluster = in_place ? step.inputs[0] : add_table(model, scope);
    step.message = add_table(model, {rest.begin(), rest.end()});
    for (const int id : rest) {
      for (const int input : step.inputs) tables_with[id].erase(input);
      tables_with[id].insert(step.message);
      if (costs.contains(id)) costs[id] = cells_over(model, neighbours(id));
    }
    if (in_place) step.inputs.clear();
    steps.push_back(std::move(step));
  }
  if (roots.empty()) return;
  std::set<int> left;
  for (const int root : roots) left.insert(tables_with[root].begin(), tables_with[root].end());
  const bool in_place = left.size() == 1 && tables[*left.begin()].scope == roots;
  steps.push_back(in_place ? Step{.inputs = {}, .cluster = *left.begin()}
                           : Step{.inputs = {left.begin(), left.end()}, .cluster = add_table(model, roots)});
}

void Plan::index(const Model& model) {
  for (Step& step : steps) {
    for (const int input : step.inputs)
      step.input_cells.push_back(project(model, tables[step.cluster].scope, tables[input].scope));
  }
  for (Grouping& grouping : groupings) {
    const std::vector<int>& parents = grouping.factor->parents;
    std::vector<int> hidden_parents;
    for (auto parent = parents.begin(); parent != parents.end(); ++parent) {
      if (std::ranges::binary_search(hidden, *parent)) {
        hidden_parents.push_back(*parent);
      } else {
        grouping.observed.emplace_back(*parent,
                                       static_cast<int>(cells_over(model, std::span(parent + 1, parents.end()))));
      }
    }
    grouping.slots = project(model, hidden_parents, parents);
  }
  indexed = true;
}

}  // namespace gdm
