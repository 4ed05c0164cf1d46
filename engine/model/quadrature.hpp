#pragma once

// What follows from the score of a density of one number: probabilities, moments and draws.

#include <gdm/density.hpp>
#include <memory>

namespace gdm {

/// `inner`, with whichever of `probability`, `moments` and `sample` it lacks worked out from its score. Each level is
/// tabulated when first asked about, to about 1e-9; that throws `Error` if the mass that it finds is not 1.
std::shared_ptr<const Distribution> complete_by_quadrature(std::shared_ptr<const Distribution> inner, Domain support);

/// Where a density of one number is highest, at its first level.
double mode_of(const Distribution& distribution, Domain support);

/// The integral of the same density, or for counts its sum.
double mass_of(const Distribution& distribution, Domain support);

}  // namespace gdm
