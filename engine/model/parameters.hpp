#pragma once

#include "model/model.hpp"

namespace gdm {

/// One number of a fitted model.
struct ParameterRow {
  std::string variable;
  std::string given;      // the parents' levels; empty for a value that they all have
  std::string parameter;  // under a softmax, with the level: p[setosa]; of a prior, its path: mean.weights.sd
  std::string term;       // a column, column=level, a level or "intercept"; empty for a scalar
  double estimate = 0;
  Domain domain = real;
  /// Its place among the factor's unknowns, which are each parameter's learned numbers or terms in turn, and then
  /// those of its priors. None if it is fixed.
  std::optional<std::size_t> unknown;
  int predictor = -1;  // of the line, whose term it is

  /// All that tells it from the model's other numbers: "height.mean[sex=F]".
  [[nodiscard]] std::string name() const;
};

/// In the order in which they are shown.
std::vector<ParameterRow> parameter_rows(const Model& model, const Factor& factor);

/// A factor's unknowns, in their own order.
std::vector<double> unknowns_of(const Factor& factor);

/// One of a factor's `figures` about a row; NaN where there is none.
double figure_of(const Factor& factor, const ParameterRow& row, std::string_view figure);

}  // namespace gdm
