#pragma once

// What a fitted model says about each row of a frame.

#include "model/frame.hpp"

namespace gdm {

/// `log_density`: that of each row's modelled cells that are present.
ColumnPtr score_rows(const Model& model, const Frame& frame, Reporter& reporter);

struct ClassProbabilities {
  std::shared_ptr<Column> label;  // the likeliest level
  std::vector<ColumnPtr> by_level;
};

/// The posterior of a category. All of an impossible row's cells are missing.
ClassProbabilities classify_rows(const Model& model, const Frame& frame, int target, Reporter& reporter);

}  // namespace gdm
