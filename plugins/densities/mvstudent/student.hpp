#pragma once

#include "../mvnormal/gaussian.hpp"

namespace gdm::plugins {

/// A multivariate normal whose covariance, the scale, is divided in each row by a draw of chi-squared(df) / df.
/// The k cells present in a row, at the squared distance d from the location, are Student with the same df.
/// Given them, the others are Student with df + k, and with the normal's conditional scale times (df + d) / (df + k).
class Student final : public Distribution {
 public:
  Student(const Layout& layout, const Values& values);

  void score(const Block& block, Groups groups, Panel scores, Need need) const override;
  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override;
  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override;
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override;
  void add_slopes(const Block& block, Groups groups, const Values& values, Values& slopes) const;

  [[nodiscard]] const Gaussian& normal() const { return normal_; }
  [[nodiscard]] double df(int level) const { return df_.at(level)[0]; }

 private:
  /// Calls `use(group, row, location, squared scale, df)` for a missing column in each row.
  template <class Use>
  void for_conditionals(const Block& block, int column, Groups groups, const Use& use) const;

  Gaussian normal_;
  Value df_;
};

}  // namespace gdm::plugins
