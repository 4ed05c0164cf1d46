#include "train/update.hpp"

#include <fmt/format.h>

#include "data/levels.hpp"

namespace gdm {
namespace {

bool is_same(const dsl::Expression& a, const dsl::Expression& b) {
  return a.kind == b.kind && a.text == b.text && a.operators == b.operators &&
         std::ranges::equal(a.items, b.items, is_same);
}

bool is_same_statement(const dsl::Statement& a, const dsl::Statement& b) {
  return a.kind == b.kind && std::ranges::equal(a.columns, b.columns, is_same) &&
         std::ranges::equal(a.parents, b.parents, is_same) && (!a.value || is_same(*a.value, *b.value));
}

[[noreturn]] void refuse(std::string_view cause) {
  throw Error(
      fmt::format("--update cannot add rows exactly, because {}; fit on all the files together instead", cause));
}

}  // namespace

void check_update(const Spec& spec, const Model& earlier) {
  if (!std::ranges::equal(spec.program.statements, earlier.spec->program.statements, is_same_statement))
    refuse("the earlier fit is of another model");
  if (!earlier.record.method.empty())
    refuse(fmt::format("the earlier fit was iterative, by {}", earlier.record.method));
  if (std::ranges::any_of(spec.lines, [](const Line& line) { return line.is_regression(); }))
    refuse("the model has a regression");
  for (const Derivation& derivation : earlier.derivations) {
    const Call<Feature>* call = derivation.feature;
    if (call != nullptr && !call->plugin->incremental(call->options))
      refuse(fmt::format("'{}' learns from all the rows at once", call->plugin.name()));
  }
  for (const Factor& factor : earlier.factors) {
    if (learns(factor) && factor.statistics.empty()) {
      refuse(fmt::format("no sums determine the '{}' of '{}'", factor.density().name(),
                         earlier.variables[factor.children[0]].info.name));
    }
  }
}

void resume(const Model& earlier, const Model& model, const Factor& factor, Resumable& statistics) {
  const auto same = std::ranges::find_if(earlier.factors, [&](const Factor& old) {
    return old.children == factor.children &&
           old.line - earlier.spec->lines.data() == factor.line - model.spec->lines.data();
  });
  if (same == earlier.factors.end()) return;  // a general line that served no level then
  const auto new_codes = [&](int id) {
    return match_levels(earlier.variables[id].info.levels, model.variables[id].info.levels);
  };
  Renumbering renumbering;
  std::ranges::transform(factor.children, std::back_inserter(renumbering.outcomes), new_codes);
  std::vector<std::vector<int>> parent_codes;
  std::ranges::transform(factor.parents, std::back_inserter(parent_codes), new_codes);
  for (int level = 0; level < same->layout.levels; ++level) {
    const std::vector<int> levels = earlier.parent_levels(*same, same->combination(level));
    int combination = 0;
    for (std::size_t p = 0; p < levels.size(); ++p)
      combination = combination * model.variables[factor.parents[p]].levels() + parent_codes[p][levels[p]];
    renumbering.levels.push_back(factor.level_of.empty() ? combination : factor.level_of[combination]);
  }
  statistics.resume(same->statistics, renumbering);
}

void join_records(const Model& earlier, Model& model) {
  const double total = earlier.record.weight + model.record.weight;
  for (std::size_t id = 0; id < model.variables.size(); ++id) {
    const Variable& old = earlier.variables[id];
    Variable& variable = model.variables[id];
    variable.extent.merge(old.extent);
    if (old.shares.empty() || variable.shares.empty()) continue;
    for (double& share : variable.shares) share *= model.record.weight / total;
    const std::vector<std::int32_t> codes = match_levels(old.info.levels, variable.info.levels);
    for (std::size_t level = 0; level < codes.size(); ++level)
      variable.shares[codes[level]] += old.shares[level] * earlier.record.weight / total;
    for (double& share : variable.shares) share = std::min(share, 1.0);
  }
  model.record.rows += earlier.record.rows;
  model.record.weight = total;
}

}  // namespace gdm
