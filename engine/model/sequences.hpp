#pragma once

// A frame's rows as sequences.

#include "data/passes.hpp"
#include "model/frame.hpp"

namespace gdm {

/// Finds where each sequence of the frame's table starts. Refuses an id that is empty, or comes back after a gap.
void find_sequences(const Model& model, Frame& frame);

/// Gives each row of a sequence the cell that any of them has for a `per sequence` variable. Refuses rows of one
/// sequence that disagree in such a cell, or in their weights.
void spread_over_sequences(const Model& model, Frame& frame);

/// A column from `shift` rows back, or ahead if that is negative; missing past the ends of a sequence.
ColumnPtr shifted(const Frame& frame, const Column& column, const ColumnInfo& info, std::int64_t shift);
/// Computes anew each shifted column, and all that follows from those.
void derive_shifts(const Model& model, Frame& frame);

/// These runs of rows, as one sequence each, and after each `extra` rows with only its `per sequence` cells.
Frame gather_sequences(const Model& model, const Frame& frame, std::span<const Range> runs, std::int64_t extra = 0);
std::vector<Range> sequences_of(const Frame& frame);

}  // namespace gdm
