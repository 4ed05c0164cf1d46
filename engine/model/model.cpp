#include "model/model.hpp"

#include <fmt/format.h>

#include "dsl/suggest.hpp"
#include "model/regression.hpp"

namespace gdm {

std::string Model::combination_name(const Factor& factor, int combination) const {
  std::vector<std::string> parts(factor.parents.size());
  for (std::size_t p = parts.size(); p-- > 0;) {
    const Variable& parent = variables[factor.parents[p]];
    parts[p] = parent.info.name + '=' + parent.info.levels[combination % parent.levels()];
    combination /= parent.levels();
  }
  return fmt::format("{}", fmt::join(parts, ", "));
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
