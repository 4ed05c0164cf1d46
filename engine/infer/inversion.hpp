#pragma once

#include <functional>

namespace gdm {

/// Finds the least x with cdf(x) >= p, searching outwards from `guess` in steps that start at `step`.
/// Returns false if no finite x is the least.
bool invert_probability(const std::function<double(double)>& cdf, double p, double guess, double step,
                        bool whole_numbers, double& x);

}  // namespace gdm
