#pragma once

// A regression's input that has a line of its own is summed or integrated out where it is missing.

#include "model/frame.hpp"

namespace gdm {

/// Whether some row lacks such an input above a cell that is present.
bool hides_inputs(const Model& model, const Frame& frame);

struct CompletedRows {
  /// Each such row is replaced by several that have the input. Their weights are the row's, shared out by the
  /// posterior.
  Frame frame;
  double log_likelihood = 0;  // of the original rows, weighted
};

CompletedRows complete_inputs(const Model& model, const Frame& frame);

}  // namespace gdm
