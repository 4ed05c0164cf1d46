#pragma once

#include <gdm/workshop.hpp>

#include "model/frame.hpp"

namespace gdm {

/// Fits and binds a regression that has predictors which grow by themselves, from the rows that show all it needs.
void grow_regression(Model& model, const Frame& frame, int factor, Workshop& workshop, std::set<Finding>& findings);

}  // namespace gdm
