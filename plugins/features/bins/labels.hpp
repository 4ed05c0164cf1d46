#pragma once

#include "../survey.hpp"

namespace gdm::plugins {

/// The number with the fewest decimal digits within `tolerance` of `x`.
double shortest_near(double x, double tolerance);

/// Learned edges, each rounded by at most a thousandth of the bins beside it. They stay distinct and in order.
std::vector<double> rounded_for_reading(const std::vector<double>& edges, Extent extent);

/// `<1.5`, `1.5..3`, `>=3`; without edges, `all`.
std::vector<std::string> bin_labels(const std::vector<double>& edges);

}  // namespace gdm::plugins
