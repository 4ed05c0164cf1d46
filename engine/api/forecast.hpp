#pragma once

#include "model/frame.hpp"

namespace gdm {

/// A row for each of the `steps` after the end of each sequence: its id, `ahead`, the prediction of the target, and
/// those of the target's children.
Table forecast(const Model& model, const Frame& past, int target, std::int64_t steps, Reporter& reporter);

}  // namespace gdm
