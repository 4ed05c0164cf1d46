#pragma once

// log p(x) = log n! - sum log x[j]! + sum x[j] log p[j], given the row's total n. Draws need a law for the total too:
// it is Poisson with the mean `length`, which makes the counts independent Poissons with the means length * p[j].

#include <optional>

#include "../running_sums.hpp"
#include "../word_table.hpp"

namespace gdm::plugins {

/// The mean total of a row that is drawn.
class Length {
 public:
  explicit Length(const Options& options);
  /// Throws `Error` if it was neither written nor learned.
  [[nodiscard]] double mean() const;

  static constexpr double highest = 1e15;

 private:
  std::optional<double> mean_;
};

/// Over one sparse column of counts.
class SparseMultinomial final : public Distribution {
 public:
  SparseMultinomial(const Layout& layout, const Value& p);

  void score(const Block& block, Groups groups, Panel scores, Need need) const override;
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override;

 private:
  WordTable logs_;
  RunningSums sums_;
  Length length_;
};

/// Over several plain columns. The cells present in a row are multinomial given their own total.
class DenseMultinomial final : public Distribution {
 public:
  DenseMultinomial(const Layout& layout, const Value& p);

  void score(const Block& block, Groups groups, Panel scores, Need need) const override;
  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override;
  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override;
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override;

 private:
  [[nodiscard]] double rate(int level, std::size_t column) const { return length_.mean() * p_.at(level)[column]; }

  Value p_;
  Value logs_;
  Length length_;
};

/// One row of plain columns.
struct CountRow {
  CountRow(const Block& block, int row);

  double total = 0;  // of the cells present
  int gaps = 0;
  bool inside = true;  // every cell present is a count
};

/// The sum of `p` over the cells that are present in a row of plain columns.
double share_present(const Block& block, int row, std::span<const double> p);

}  // namespace gdm::plugins
