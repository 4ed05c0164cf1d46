#include "api/parameters.hpp"

#include "model/constants.hpp"
#include "model/regression.hpp"

namespace gdm {
namespace {

std::vector<ParameterRow> regression_rows(const Model& model, const Factor& factor) {
  const ColumnInfo& response = factor.layout.columns[0];
  const Parameter& parameter = factor.density().description.parameters[factor.line->regression->parameter];
  std::vector<ParameterRow> rows;
  for (Term& term : dynamic_cast<const RegressionDistribution&>(*factor.distribution).function().terms()) {
    rows.push_back({.variable = response.name,
                    .given = model.combination_name(factor, factor.combination(0)),
                    .parameter = parameter.name +
                                 (parameter.shape == Shape::per_level ? '[' + response.levels[term.output] + ']' : ""),
                    .term = std::move(term.name),
                    .estimate = term.estimate});
  }
  return rows;
}

}  // namespace

std::vector<ParameterRow> parameter_rows(const Model& model, const Factor& factor) {
  if (factor.ignored) return {};
  if (factor.is_regression()) return regression_rows(model, factor);
  const std::vector<ColumnInfo>& columns = factor.layout.columns;
  const std::vector<int> order = model.variables[factor.children[0]].shown_order();
  std::vector<ParameterRow> rows;
  for (std::size_t p = 0; p < factor.values.size(); ++p) {
    const Parameter& parameter = factor.density().description.parameters[p];
    const Value& value = factor.values[p];
    const std::vector<std::string> terms = term_names(parameter, columns);
    const bool by_level = value.role == Role::learned || (factor.layout.levels == 1 && !factor.combinations.empty());
    for (const int level : by_level ? model.shown_order(factor) : std::vector{0}) {
      const std::string given = by_level ? model.combination_name(factor, factor.combination(level)) : "";
      for (std::size_t place = 0; place < value.size; ++place) {
        const std::size_t i = parameter.shape == Shape::per_level ? order[place] : place;
        rows.push_back({.variable = columns[i * columns.size() / value.size].name,
                        .given = given,
                        .parameter = parameter.name,
                        .term = terms.empty() ? "" : terms[i % terms.size()],
                        .estimate = value.at(level)[i]});
      }
    }
  }
  return rows;
}

}  // namespace gdm
