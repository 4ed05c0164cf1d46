#include "gram.hpp"

#include <gdm/kernels.hpp>

namespace gdm::plugins {

void Gram::add(DesignBlock& block, const double* weights, Panel scratch) {
  const int dense = design_->dense;
  for (int j = 0; j < dense; ++j)
    std::transform(weights, weights + padded(block.rows), block.dense()[j], scratch[j], std::multiplies());
  add_dots(scratch, dense, block.dense(), dense, block.rows, lower_.data(), width_, Part::lower);
  if (design_->features == dense) return;

  if (width_ == dense) {
    for (int row = 0; row < block.rows; ++row) {
      for (const auto [feature, value] : block.sparse(row)) diagonal_[feature - dense] += weights[row] * value * value;
    }
    return;
  }
  std::vector<double> weighted_row(dense);
  for (int row = 0; row < block.rows; ++row) {
    if (weights[row] == 0) continue;
    for (int j = 0; j < dense; ++j) weighted_row[j] = scratch[j][row];
    const auto entries = block.sparse(row);
    for (std::size_t a = 0; a < entries.size(); ++a) {
      double* __restrict sums = &lower_[entries[a].feature * width_];
      const double value = entries[a].value;
      for (int j = 0; j < dense; ++j) sums[j] += value * weighted_row[j];
      for (std::size_t b = 0; b <= a; ++b) sums[entries[b].feature] += weights[row] * value * entries[b].value;
    }
  }
}

void Gram::merge(const Gram& later) {
  std::ranges::transform(lower_, later.lower_, lower_.begin(), std::plus());
  std::ranges::transform(diagonal_, later.diagonal_, diagonal_.begin(), std::plus());
}

}  // namespace gdm::plugins
