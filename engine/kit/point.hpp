#pragma once

// A density of one number with scalar parameters, at values that the battery chooses.

#include "kit/probe.hpp"

namespace gdm::kit {

struct Point {
  Point(const Density& plugin, Numbers values);

  /// Those of a few ordinary sets of values that the density accepts.
  static std::vector<Point> examples(const Density& plugin);

  [[nodiscard]] Values values() const;
  [[nodiscard]] Numbers coordinates() const;
  /// "location = 0.7, scale = 4.1", after x if one is given.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string name(double x) const;
  /// Whether it repeats every 2 pi, as the density of an angle does.
  [[nodiscard]] bool is_periodic() const;
  /// The same density, known by its score alone, and cut to one turn if it is periodic.
  [[nodiscard]] Probe by_quadrature() const;
  /// Draws by quadrature, which owe nothing to the plugin's own `sample`.
  [[nodiscard]] RowList rows(int size, std::uint64_t seed) const;
  /// Whether counts beyond those that quadrature sums add to the mean of x^power.
  [[nodiscard]] bool has_long_tail(int power) const;

  const Density* density;
  std::vector<Parameter> parameters;
  Numbers at;
  Probe own;
};

}  // namespace gdm::kit
