#pragma once

#include "model/frame.hpp"

namespace gdm {

/// Throws `Error` at the first training cell that no density that may serve it can give.
void check_support(const Model& model, const Frame& frame);

}  // namespace gdm
