#pragma once

// A parameter's numbers from its unconstrained coordinates, and back: see <gdm/domain.hpp>. A simplex has a logit for
// each number. A covariance L L' has the lower triangle of L row by row, with the logarithm of its diagonal.

#include <gdm/domain.hpp>
#include <span>
#include <vector>

namespace gdm {

/// For a parameter of `size` numbers.
std::size_t coordinate_count(Domain domain, std::size_t size);

std::vector<double> to_coordinates(Domain domain, std::span<const double> numbers);
void from_coordinates(Domain domain, std::span<const double> coordinates, std::span<double> numbers);

/// Turns a gradient by the numbers into one by the coordinates.
std::vector<double> pull_back(Domain domain, std::span<const double> coordinates, std::span<const double> gradient);

/// The logarithm of the volume that the numbers sweep for each volume of the coordinates, up to a constant and with a
/// simplex's first logit held. Writes its gradient.
double log_jacobian(Domain domain, std::span<const double> coordinates, std::span<double> gradient);

}  // namespace gdm
