#pragma once

#include <algorithm>
#include <array>
#include <gdm/block.hpp>
#include <gdm/vector_math.hpp>

namespace gdm {

/// For each row, writes log(sum of exp(scores)) and each score's share of that sum. `shares` may be `scores`.
/// A row whose scores are all -infinity gets -infinity and shares of 0; a NaN among them reaches `log_total`.
inline void softmax(Panel scores, int levels, int rows, Panel shares, double* __restrict log_total) {
  std::array<double, block_rows> top;
  std::array<double, block_rows> sum;
  std::fill_n(top.data(), rows, std::numeric_limits<double>::lowest());
  std::fill_n(sum.data(), rows, 0.0);
  for (int k = 0; k < levels; ++k) {
    const double* score = scores[k];
    for (int row = 0; row < rows; ++row)
      top[row] = score[row] > top[row] || std::isnan(score[row]) ? score[row] : top[row];
  }
  for (int k = 0; k < levels; ++k) {
    const double* score = scores[k];
    double* share = shares[k];
#pragma omp simd
    for (int row = 0; row < rows; ++row) {
      share[row] = exp_nonpositive(score[row] - top[row]);
      sum[row] += share[row];
    }
  }
  for (int row = 0; row < rows; ++row) {
    const double total = top[row] + std::log(sum[row] > 0 ? sum[row] : 1);
    log_total[row] = sum[row] > 0 ? total : total - infinity;
    sum[row] = sum[row] > 0 ? 1 / sum[row] : 0;
  }
  for (int k = 0; k < levels; ++k) {
    double* share = shares[k];
    for (int row = 0; row < rows; ++row) share[row] *= sum[row];
  }
}

}  // namespace gdm
