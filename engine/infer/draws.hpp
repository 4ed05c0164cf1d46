#pragma once

#include "infer/evidence.hpp"

namespace gdm {

/// Draws every modelled cell that the frame lacks, given those that it has and the evidence. A row's draws depend on
/// the seed and its number alone. Throws `Error` if a row is impossible.
Frame draw_rows(const Model& model, Frame frame, const Evidence& evidence, std::uint64_t seed, Reporter& reporter);

/// Works a derived variable back to the column that it comes from, as far as its features can be inverted.
/// Returns that variable and its cells.
std::pair<int, ColumnPtr> invert_features(const Model& model, int variable, ColumnPtr column, std::uint64_t seed);

}  // namespace gdm
