#pragma once

// Probabilities, means and draws of a factor's numbers for one row at one level, within intervals.

#include "model/model.hpp"

namespace gdm {

/// lower < x <= upper
struct Interval {
  double lower = -infinity;
  double upper = infinity;
};

/// For each of some columns of a factor, disjoint intervals that it lies in.
using Region = std::map<int, std::vector<Interval>>;

bool is_inside(const std::vector<Interval>& intervals, double x);

/// Throws the error for a density that has neither probabilities nor moments.
[[noreturn]] void refuse_to_measure(const Factor& factor);

class RowMeasure {
 public:
  /// `cells` are the row's, for the factor's columns, and `inputs` start at the row. A column that is asked about must
  /// be missing, and bounds on one that is not are ignored.
  RowMeasure(const Factor& factor, const Distribution& distribution, int level, std::vector<double> cells,
             std::vector<Cells> inputs = {})
      : factor_(&factor),
        distribution_(&distribution),
        level_(level),
        cells_(std::move(cells)),
        inputs_(std::move(inputs)) {}
  /// For a row of the factor's block.
  RowMeasure(const Factor& factor, const Distribution& distribution, int level, const Block& block, int row);

  [[nodiscard]] double probability(int column, Interval interval) const;
  [[nodiscard]] double probability(Region region) const;
  /// The mean and the variance.
  [[nodiscard]] std::pair<double, double> moments(int column) const;
  /// The mean of a column, given the region.
  [[nodiscard]] double mean(int column, Region region) const;
  /// The row with the region's columns drawn from within it.
  [[nodiscard]] std::vector<double> draw(Region region, Random& random) const;

 private:
  /// The value that has `share` of the intervals' probability at or below it.
  [[nodiscard]] double quantile(int column, const std::vector<Interval>& intervals, double share) const;
  /// The integral over a column's intervals of its density times `function` of this row with the column set.
  [[nodiscard]] double integrate(int column, const std::vector<Interval>& intervals,
                                 const std::function<double(const RowMeasure&)>& function) const;
  [[nodiscard]] double probability(int column, const std::vector<Interval>& intervals) const;
  void drop_present(Region& region) const;
  void ask(const std::function<bool(const Block&, Groups)>& method) const;

  const Factor* factor_;
  const Distribution* distribution_;
  int level_;
  std::vector<double> cells_;
  std::vector<Cells> inputs_;
};

}  // namespace gdm
