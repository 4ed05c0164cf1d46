#pragma once

#include <gdm/density.hpp>

namespace gdm::plugins {

/// One row of shares. Its missing cells count as one share, the rest, whose alpha is the sum of theirs.
struct ShareRow {
  ShareRow(const Block& block, int row);

  [[nodiscard]] double rest() const { return std::max(1 - sum, 0.0); }
  /// Whether a complete row sums to 1 within rounding, or one with gaps leaves something for them.
  [[nodiscard]] bool adds_up(std::size_t columns) const;
  /// What the cells are divided by, to undo their rounding.
  [[nodiscard]] double whole() const { return gaps == 0 ? sum : 1; }

  double sum = 0;  // of the cells present
  int gaps = 0;
  bool inside = true;  // every cell present is between 0 and 1
};

inline bool is_valid_alpha(double alpha) { return alpha >= 1e-100 && alpha <= 1e100; }

/// The sum of `alpha` over a row's missing cells.
double alpha_of_gaps(const Block& block, int row, std::span<const double> alpha);

/// log p(x) = log Gamma(sum alpha) - sum log Gamma(alpha[j]) + sum (alpha[j] - 1) log x[j]
class DirichletShares final : public Distribution {
 public:
  explicit DirichletShares(const Value& alpha);

  void score(const Block& block, Groups groups, Panel scores, Need need) const override;
  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override;
  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override;
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override;
  void add_slopes(const Block& block, Groups groups, Value& slopes) const;

 private:
  Value alpha_;
  Value log_gammas_;
};

}  // namespace gdm::plugins
