#include "edges.hpp"

#include <numeric>

#include "labels.hpp"

namespace gdm::plugins {
namespace {

/// An edge meant as 0.3 may be computed as 0.30000000000000004, and would then leave the value 0.3 below it.
double without_rounding_error(double edge, double low, double high) {
  const double error = 2 * std::numeric_limits<double>::epsilon() * std::max(std::abs(low), std::abs(high));
  return std::clamp(shortest_near(edge, error), low, high);
}

void add_if_new(std::vector<double>& edges, double edge, double lowest) {
  if (edge > (edges.empty() ? lowest : edges.back())) edges.push_back(edge);
}

}  // namespace

double edge_between(double below, double above) {
  const double middle = without_rounding_error(std::midpoint(below, above), below, above);
  return middle > below ? middle : above;
}

std::vector<double> equal_width_edges(Extent extent, int bins) {
  std::vector<double> edges;
  for (int k = 1; k < bins && !extent.empty(); ++k) {
    const double edge = std::lerp(extent.lowest, extent.highest, static_cast<double>(k) / bins);
    add_if_new(edges, without_rounding_error(edge, extent.lowest, extent.highest), extent.lowest);
  }
  return edges;
}

std::vector<double> equal_count_edges(std::span<const Observation> sorted, int bins) {
  std::vector<double> edges;
  for (const double edge : inner_quantiles(sorted, bins, edge_between)) add_if_new(edges, edge, sorted[0].x);
  return edges;
}

}  // namespace gdm::plugins
