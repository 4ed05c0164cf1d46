#pragma once

#include <gdm/density.hpp>

#include "../running_sums.hpp"

namespace gdm::plugins {

/// Numbers the levels of all columns in one series of *outcomes*. The counts of pairs of outcomes form a triangle,
/// with each outcome's own count on the diagonal.
struct Outcomes {
  /// Throws `ArgumentError` if the tables would be too large.
  explicit Outcomes(const Layout& layout);

  [[nodiscard]] int size() const { return firsts.back(); }
  [[nodiscard]] int of_column(int column) const { return firsts[column + 1] - firsts[column]; }
  [[nodiscard]] std::ptrdiff_t pairs() const { return triangle_size(size()); }

  std::vector<int> firsts;  // of each column, and then the end
};

/// p(x) = the mean over the columns i of p(x[i]) * the product over j != i of p(x[j] | x[i]). Column i is that term's
/// *parent*. A column with fewer than two levels takes no part.
class OneDependences final : public Distribution {
 public:
  /// Throws `ArgumentError` unless `counts` holds a triangle for each level.
  OneDependences(const Layout& layout, std::span<const double> counts, double smoothing);

  void score(const Block& block, Groups groups, Panel scores, Need need) const override;
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override;

 private:
  /// The joint probability of a row's present cells and of one outcome as the parent, times exp(-log_scale).
  struct Terms {
    std::vector<int> present;  // outcomes
    std::vector<int> parents;  // outcomes
    std::vector<double> running_sums;
    double log_scale = 0;
  };

  void tabulate(int level, const double* counts, double smoothing);
  void find_terms(const Block& block, int row, int level, Terms& terms) const;
  /// log p(outcome | parent) for each outcome of the other columns. Within its own column it is log p(outcome).
  [[nodiscard]] std::ptrdiff_t row_of(int level, int parent) const {
    return (std::ptrdiff_t{level} * outcomes_.size() + parent) * outcomes_.size();
  }

  Outcomes outcomes_;
  std::vector<int> varying_;    // columns
  std::vector<int> column_of_;  // each outcome
  std::vector<double> logs_;
};

}  // namespace gdm::plugins
