#include "model/regression.hpp"

#include <gdm/panel_store.hpp>

namespace gdm {
namespace {

void add_rows(const double* from, const Group& group, double* to) {
  for (int i = 0; i < group.size; ++i) to[group.row(i)] += from[group.row(i)];
}

}  // namespace

PredictorLayout predictor_layout(const Model& model, const Factor& factor) {
  const RegressionSpec& regression = *factor.line->regression;
  const Parameter& parameter = factor.density().description.parameters[regression.parameter];
  PredictorLayout layout;
  layout.inputs = model.infos(factor.inputs);
  layout.relative = parameter.domain == simplex;
  layout.outputs = parameter.shape == Shape::per_level ? factor.layout.columns[0].levels : std::vector<std::string>(1);
  layout.options = regression.predictor.options;
  for (std::size_t p = 0; p < regression.priors.size(); ++p) {
    Setting& setting = layout.settings.emplace_back();
    setting.fixed = regression.predictor.parameters[p].fixed;
    const PriorSpec& prior = regression.priors[p];
    if (prior.density != nullptr) setting.prior_mode = prior.density->mode(prior.parameters);
  }
  return layout;
}

RegressionDistribution::RegressionDistribution(const Model& model, const Factor& factor)
    : function_(factor.line->regression->predictor.plugin->bind(predictor_layout(model, factor), factor.state)),
      link_(factor.line->regression->link.as<CurvedLink>()),
      response_(factor.density().as<CategoricalResponse>()),
      width_(static_cast<int>(factor.values[factor.line->regression->parameter].size)),
      levels_(model.variables[factor.children[0]].levels()) {}

Panel RegressionDistribution::coordinates(const Block& block, int spare) const {
  thread_local PanelStore store;
  const Panel panel = store.reserve(width_ + std::max(spare, 2));
  function_->evaluate({.rows = block.rows, .columns = block.columns.subspan(1)}, panel);
  if (link_ != nullptr) link_->apply(block.rows, panel[0], panel[1], panel[2]);
  return panel;
}

void RegressionDistribution::score(const Block& block, Groups groups, Panel scores, Need /*need*/) const {
  if (groups.empty()) return;
  const Panel panel = coordinates(block, 1);
  double* values = panel[width_];
  const Cells& cells = block.columns[0];
  response_->differentiate(cells, block.rows, panel, width_, {.value = values, .first = {}, .second = {}});
  for (int row = 0; row < block.rows; ++row) values[row] = cells.codes[row] < 0 ? 0 : values[row];
  for (const Group& group : groups) add_rows(values, group, scores[group.slot]);
}

void RegressionDistribution::tabulate(const Block& block, Groups groups, Panel scores) const {
  if (groups.empty()) return;
  const Panel panel = coordinates(block, levels_);
  response_->log_probabilities(block.rows, panel, width_, panel.from(width_));
  for (const Group& group : groups) {
    for (int k = 0; k < levels_; ++k) add_rows(panel[width_ + k], group, scores[group.slot * levels_ + k]);
  }
}

}  // namespace gdm
