#pragma once

#include "infer/question.hpp"

namespace gdm {

/// Draws the cells of rows that are independent of each other.
using DrawRows = std::function<Frame(Frame frame, const Question& question, std::uint64_t seed)>;

/// Draws what ties each sequence's rows together, and then the rest: at once, or where rows depend on drawn cells of
/// earlier ones, a step at a time.
Frame draw_sequences(const Model& model, Frame frame, Question question, std::uint64_t seed, const DrawRows& draw);

}  // namespace gdm
