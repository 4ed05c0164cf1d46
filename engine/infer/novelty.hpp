#pragma once

#include "model/frame.hpp"

namespace gdm {

/// log p(the frame's other modelled cells | those of `given`).
ColumnPtr score_given(const Model& model, const Frame& frame, const std::set<int>& given, Reporter& reporter);

/// For each row, the share of the model's own draws that score higher than `scores` on the same present columns.
/// The draws have the row's inputs and `given` cells.
ColumnPtr novelty_of(const Model& model, const Frame& frame, const std::set<int>& given, const Column& scores,
                     std::uint64_t seed);

}  // namespace gdm
