#pragma once

// The posterior of one hidden variable in one row, on nodes that adapt to it. It asks for the log-density at some
// nodes, is told, and asks again, so that the nodes of many rows can be scored together.

#include <memory>

#include "infer/row_measure.hpp"

namespace gdm {

/// What is known of a variable before any row is scored.
struct Territory {
  Domain support = real;
  int levels = 0;  // of a category
  Bounds usual;    // of a number: a finite range that holds most of its mass
  std::vector<Interval> allowed = std::vector<Interval>(1);
};

class NumberGrid {
 public:
  struct Node {
    double x, share;
  };

  virtual ~NumberGrid() = default;
  /// Where the log-density is wanted; nowhere once the grid is settled.
  [[nodiscard]] virtual const std::vector<double>& wanted() const = 0;
  /// Returns another grid if this kind does not suit the density.
  virtual std::unique_ptr<NumberGrid> take(std::span<const double> log_densities) = 0;
  /// About how many nodes this kind scores in all.
  [[nodiscard]] virtual double cost() const = 0;

  // The rest are for a settled grid, and all but the first for one with mass.
  [[nodiscard]] virtual double log_mass() const = 0;
  /// Good for smooth functions of the variable. With `at_least` more than it has, for rougher ones too.
  [[nodiscard]] virtual std::vector<Node> nodes(int at_least) const = 0;
  [[nodiscard]] virtual double quantile(double share) const = 0;
};

/// `territory` outlives the result. Without `with_quantiles` it may have none, nor more nodes than its own.
std::unique_ptr<NumberGrid> make_grid(const Territory& territory, bool with_quantiles);

}  // namespace gdm
