#pragma once

#include "model/model.hpp"

namespace gdm {

/// One number of a fitted model.
struct ParameterRow {
  std::string variable;
  std::string given;      // the parents' levels; empty for a value that they all have
  std::string parameter;  // under a softmax, with the level: p[setosa]
  std::string term;       // a column, column=level, a level or "intercept"; empty for a scalar
  double estimate = 0;
};

std::vector<ParameterRow> parameter_rows(const Model& model, const Factor& factor);

}  // namespace gdm
