#pragma once

#include "model/model.hpp"

namespace gdm {

/// One row for each number of a model: name, variable, given, parameter, term, estimate, std_error, lower and upper.
Table estimates_table(const Model& model);

/// The level, term and estimate of `linear_boundary`.
Table boundary_table(const Model& model);

}  // namespace gdm
