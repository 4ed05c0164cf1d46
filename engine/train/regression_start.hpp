#pragma once

// Where a regression starts: at the fit of its density to the response alone.

#include "train/frame_rows.hpp"

namespace gdm {

struct RegressionStart {
  /// One level of every parameter. Those with predictors hold the value that they should start at.
  Values values;
  std::vector<double> scales;                             // as in `FreeValues`
  std::map<int, std::vector<std::string>> absent_levels;  // of a category that is the response, by level of the parents
};

/// Keeps the rows that have the response and every input with a line, or may have them hidden, and that may be at
/// `level`, or with -1 at any of the factor's.
FrameRows::Filter rows_of(const Model& model, const Frame& frame, const Factor& factor, int level);

/// Also sets the factor's `offset_means`. Throws `dsl::Diagnostic` for a response that leaves nothing to fit.
RegressionStart start_regression(const Model& model, const Frame& frame, Factor& factor);

}  // namespace gdm
