#pragma once

// Objectives with corners that `Smooth::kinks` does not list, such as median regression's, which has one for each row.

#include "problem.hpp"

namespace gdm::plugins {

/// Whether a tiny move leaves the gradient as it is, or makes it jump, although the curvature has this `diagonal`.
bool has_corners(Problem& problem, const VectorXd& theta, const VectorXd& diagonal);

/// Takes over a fit that is already near the minimum.
Termination minimise_with_corners(Problem& problem, const VectorXd& theta, Order order);

}  // namespace gdm::plugins
