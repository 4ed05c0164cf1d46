#pragma once

#include "train/trainer.hpp"

namespace gdm {

/// Lets the model's method solve each factor that learns. The trainer has started, and the rows hide nothing.
void solve_exactly(Model& model, const Frame& frame, Trainer& trainer);

}  // namespace gdm
