#pragma once

#include <string>
#include <vector>

namespace gdm::test {

/// A seeded table with a class `y` (a, b, c), a flag `f`, numbers `u` and `v`, and a category `g`, as cells of text.
struct RandomTable {
  /// `gaps` is the share of `u` and `g` that is missing.
  RandomTable(int rows, double gaps, unsigned seed = 1);

  [[nodiscard]] std::string csv() const;
  /// Adds a column that is `factor * column + shift`, or replaces the column if `name` is its own.
  void set_affine(const std::string& name, const std::string& column, double factor, double shift);

  std::vector<std::vector<std::string>> cells;  // the header first
};

}  // namespace gdm::test
