#include "model/regression.hpp"

#include <gdm/panel_store.hpp>

#include "model/constants.hpp"
#include "model/quadrature.hpp"

namespace gdm {
namespace {

/// `from` starts at the group's first row.
void add_rows(const double* from, const Group& group, double* to) {
  if (group.rows == nullptr) return group.add_to(from, to);
  for (int i = 0; i < group.size; ++i) to[group.rows[i]] += from[group.rows[i] - group.rows[0]];
}

}  // namespace

PredictorLayout predictor_layout(const Model& model, const Factor& factor, int predictor) {
  const PredictorSpec& spec = factor.line->predictors[predictor];
  const Parameter& parameter = factor.line->parameters()[spec.parameter];
  PredictorLayout layout;
  layout.inputs = model.infos(factor.inputs_of(predictor));
  layout.relative = parameter.domain == simplex || factor.line->is_field();
  layout.outputs = term_names(parameter, factor.layout.columns);
  if (layout.outputs.empty()) layout.outputs.emplace_back();
  layout.options = spec.call.options;
  layout.intercept = spec.has_intercept ? PredictorLayout::Intercept::own : PredictorLayout::Intercept::elsewhere;
  for (std::size_t p = 0; p < spec.priors.size(); ++p)
    layout.settings.push_back({.fixed = spec.call.parameters[p].fixed, .has_prior = spec.priors[p] != nullptr});
  return layout;
}

RegressionDistribution::RegressionDistribution(const Model& model, const Factor& factor)
    : line_(*factor.line),
      parameters_(model, factor),
      values_(factor.values),
      outcomes_(model.variables[factor.children[0]].levels()),
      response_(factor.response()) {
  for (int k = 0; k < std::ssize(line_.predictors); ++k) {
    const PredictorLayout layout = predictor_layout(model, factor, k);
    const Named<Predictor>& predictor = line_.predictors[k].call.plugin;
    functions_.emplace_back();
    for (const State& state : factor.predictors[k])
      functions_[k].push_back(blaming(predictor.name(), [&] { return predictor->bind(layout, state); }));
  }
  for (int level = 0; level < factor.layout.levels; ++level)
    constants_.push_back(parameters_.constants(values_, level));
}

const Function& RegressionDistribution::function(int predictor, int level) const {
  return *functions_[predictor][functions_[predictor].size() > 1 ? level : 0];
}

Panel RegressionDistribution::coordinates(const Block& block, int level, int spare) const {
  thread_local PanelStore store;
  const std::ptrdiff_t width = parameters_.width();
  const Panel panel = store.reserve(width + std::max<std::ptrdiff_t>(spare, 3 * width));
  parameters_.fill_constants(constants_[level], block.rows, panel);
  parameters_.evaluate(
      block,
      [&](int k, const Block& inputs, Panel out) {
        blaming(line_.predictors[k].call.plugin.name(), [&] { function(k, level).evaluate(inputs, out); });
      },
      panel, panel.from(width), panel.from(2 * width), panel.from(3 * width));
  return panel;
}

std::shared_ptr<const Distribution> RegressionDistribution::of_rows(const Block& block, const Group& group) const {
  std::vector<Cells> memory;
  const RowSpan span(block, group, memory);
  Values values = parameters_.values_at(values_, group.level);
  std::shared_ptr<const Distribution> plain =
      parameters_.bind_rows(coordinates(span.block, group.level, 0), span.block.rows, values);
  const Named<Density>& density = line_.density.plugin;
  return !density->joint() && outcomes_ == 0
             ? blamed(density.name(), complete_by_quadrature(std::move(plain), density->support()))
             : plain;
}

PlainRows RegressionDistribution::plain(const Block& block, const Group& group) const {
  const std::span<const Cells> own = parameters_.children(block).columns;
  return {.distribution = of_rows(block, group),
          .columns = {own.begin(), own.end()},
          .rows = block.rows,
          .groups = groups_by_row(group)};
}

bool RegressionDistribution::ask_rows(const Block& block, Groups groups, const Ask& ask) const {
  return std::ranges::all_of(groups, [&](const Group& group) {
    return group.size == 0 || ask(*of_rows(block, group), parameters_.children(block), groups_by_row(group));
  });
}

void RegressionDistribution::score(const Block& block, Groups groups, Panel scores, Need /*need*/) const {
  if (response_ == nullptr) {
    ask_rows(block, groups, [&](const Distribution& plain, const Block& own, Groups rows) {
      return plain.score(own, rows, scores, Need::absolute), true;
    });
    return;
  }
  const Domain support = line_.density.plugin->support();
  std::vector<Cells> memory;
  for (const Group& group : groups) {
    if (group.size == 0) continue;
    const RowSpan span(block, group, memory);
    const int rows = span.block.rows;
    const Cells& cells = span.block.columns[0];
    const Panel panel = coordinates(span.block, group.level, 1);
    double* values = panel[parameters_.width()];
    response_->differentiate(cells, rows, parameters_.coordinates(panel), {.value = values, .first = {}, .second = {}});
    for (int row = 0; row < rows && cells.numbers != nullptr && support != real; ++row)
      values[row] = contains(support, cells.numbers[row]) ? values[row] : -infinity;
    for (int row = 0; row < rows && !cells.complete; ++row) values[row] = cells.missing(row) ? 0 : values[row];
    add_rows(values, group, scores[group.slot]);
  }
}

void RegressionDistribution::tabulate(const Block& block, Groups groups, Panel scores) const {
  if (line_.is_field()) {  // the scores of the rows alone
    thread_local PanelStore store;
    const Panel own = store.reserve(outcomes_);
    function(0, 0).evaluate(parameters_.inputs(block, 0), own);
    for (int k = 0; k < outcomes_; ++k) add_rows(own[k], {.size = block.rows}, scores[k]);
    return;
  }
  const auto* response = dynamic_cast<const CategoricalResponse*>(response_);
  if (response == nullptr) {
    ask_rows(block, groups, [&](const Distribution& plain, const Block& own, Groups rows) {
      return dynamic_cast<const Tabulated&>(plain).tabulate(own, rows, scores), true;
    });
    return;
  }
  std::vector<Cells> memory;
  for (const Group& group : groups) {
    if (group.size == 0) continue;
    const RowSpan span(block, group, memory);
    const Panel panel = coordinates(span.block, group.level, outcomes_);
    const Panel logs = panel.from(parameters_.width());
    response->log_probabilities(span.block.rows, parameters_.coordinates(panel), logs);
    for (int k = 0; k < outcomes_; ++k) add_rows(logs[k], group, scores[group.slot * outcomes_ + k]);
  }
}

bool RegressionDistribution::probability(const Block& block, int column, Groups groups, const double* lower,
                                         const double* upper, Panel out) const {
  return ask_rows(block, groups, [&](const Distribution& plain, const Block& own, Groups rows) {
    return plain.probability(own, column, rows, lower, upper, out);
  });
}

bool RegressionDistribution::moments(const Block& block, int column, Groups groups, Panel means,
                                     Panel variances) const {
  return ask_rows(block, groups, [&](const Distribution& plain, const Block& own, Groups rows) {
    return plain.moments(own, column, rows, means, variances);
  });
}

bool RegressionDistribution::sample(const Block& block, Groups groups, std::span<Random> by_row,
                                    std::span<CellWriter> columns) const {
  if (block.columns[0].codes != nullptr && block.columns[0].starts == nullptr) return false;  // its table is faster
  if (block.columns[0].starts != nullptr && groups.size() > 1) return false;  // counts are written all at once
  return ask_rows(block, groups, [&](const Distribution& plain, const Block& own, Groups rows) {
    return plain.sample(own, rows, by_row, columns);
  });
}

}  // namespace gdm
