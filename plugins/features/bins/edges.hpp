#pragma once

// Each rule gives the cut points between at most `bins` bins, in increasing order and all above the lowest value.

#include "../survey.hpp"

namespace gdm::plugins {

std::vector<double> equal_width_edges(Extent extent, int bins);
std::vector<double> equal_count_edges(std::span<const Observation> sorted, int bins);
std::vector<double> entropy_edges(std::span<const Observation> sorted, int bins);

/// An edge that parts two neighbouring values, even if no number lies between them.
double edge_between(double below, double above);

}  // namespace gdm::plugins
