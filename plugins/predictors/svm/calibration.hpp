#pragma once

// Probabilities from decision values. A pair's log-odds are its decision value times a slope, one on each side of the
// boundary. Platt's sigmoid has an offset instead, and so can contradict the machine.

#include "machine.hpp"

namespace gdm::plugins {

/// Which of the slopes applies.
inline int side_of(int pair, double decision) { return 2 * pair + (decision > 0 ? 0 : 1); }

/// The likeliest slope, given decision values on held-out rows that are positive where they were right.
double slope_for(const std::vector<double>& margins);

/// By place in the machine's classes. The largest is that of the class with the most votes.
std::vector<double> log_probabilities(const Solution& solution, const std::vector<double>& decisions,
                                      const std::vector<double>& slopes);

}  // namespace gdm::plugins
