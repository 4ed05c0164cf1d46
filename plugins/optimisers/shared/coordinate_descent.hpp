#pragma once

#include <optional>

#include "kinks.hpp"
#include "secants.hpp"

namespace gdm::plugins {

/// The step d that minimises gradient' d + d' curvature d / 2 + kinks(d); none if the curvature proves indefinite.
std::optional<VectorXd> minimise_by_coordinates(const VectorXd& gradient, const CorrectedCurvature& curvature,
                                                const Kinks& kinks);

}  // namespace gdm::plugins
