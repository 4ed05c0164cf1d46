#pragma once

#include <span>
#include <vector>

namespace gdm {

/// A density on a stretch of the line, as a polynomial through its values at Gauss's nodes; or one count.
struct Piece {
  static constexpr int node_count = 20;

  double left = 0, right = 0;
  double mass = 0, mean = 0, variance = 0;
  std::vector<double> series = {};  // the density, in Legendre polynomials of t from -1 to 1; or else
  double power = 0;  // beside a pole, the mass grows as this power of the distance: negative if it is at `right`

  /// From left to right.
  [[nodiscard]] std::vector<double> nodes() const;
  /// Of a node, on a stretch of length 2.
  static double weight(int node);
  /// Sets the series and the moments from the density at the nodes.
  void fit(std::span<const double> densities);
  /// The size of the last terms of the series, as a guess at its error.
  [[nodiscard]] double roughness() const;
  [[nodiscard]] double density(double x) const;
  /// The share of the mass up to x, which is at least `left`.
  [[nodiscard]] double share(double x) const;
  [[nodiscard]] double quantile(double p) const;
};

}  // namespace gdm
