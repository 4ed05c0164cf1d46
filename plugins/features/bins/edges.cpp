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

/// The quantile is the first value whose cumulative weight reaches its share, or the middle of the gap after that value
/// if it reaches the share exactly. Unlike quantiles that interpolate, it treats a weight as repeated rows.
std::vector<double> equal_count_edges(std::span<const Observation> sorted, int bins) {
  long double total = 0;
  for (const Observation& each : sorted) total += each.weight;
  const long double rounding = 1e-12 * total;
  std::vector<double> edges;
  long double reached = 0;
  int k = 1;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    reached += sorted[i].weight;
    for (; k < bins && reached >= total * k / bins - rounding; ++k) {
      const bool exactly = reached <= total * k / bins + rounding && i + 1 < sorted.size();
      add_if_new(edges, exactly ? edge_between(sorted[i].x, sorted[i + 1].x) : sorted[i].x, sorted[0].x);
    }
  }
  return edges;
}

}  // namespace gdm::plugins
