// What a multivariate normal says about a row's missing cells, given those present.

#include <boost/random/normal_distribution.hpp>

#include "../interval.hpp"
#include "gaussian.hpp"

namespace gdm::plugins {
namespace {

bool have_same_gaps(Panel cells, Eigen::Index columns, int row, int other) {
  for (Eigen::Index j = 0; j < columns; ++j) {
    if (std::isnan(cells[j][row]) != std::isnan(cells[j][other])) return false;
  }
  return true;
}

void add_combination(Panel residuals, const Eigen::VectorXd& weights, int rows, double* out) {
  for (Eigen::Index j = 0; j < weights.size(); ++j) {
    for (int row = 0; row < rows && weights[j] != 0; ++row) out[row] += weights[j] * residuals[j][row];
  }
}

/// Replaces each row z by L z, where L is the lower triangle of `root`.
void correlate(const Eigen::MatrixXd& root, int rows, Panel noise) {
  for (int row = 0; row < rows; row += lanes) {
    for (Eigen::Index k = root.rows(); k-- > 0;) {
      Lanes sum = Lanes::Zero();
      for (Eigen::Index j = 0; j <= k; ++j) sum += root(k, j) * kernel::load(noise[j] + row);
      Eigen::Map<Lanes>(noise[k] + row) = sum;
    }
  }
}

}  // namespace

Distances Gaussian::distances(const Block& block, const Batch& batch) const {
  const auto size = static_cast<int>(kept_.size());
  thread_local PanelStore store;
  const Panel residuals = store.reserve(size);
  subtract_means(block, batch, residuals);
  Distances result{};
  result.present.fill(size);
  bool complete = true;
  for (int j = 0; j < size; ++j) {
    if (block.columns[kept_[j]].complete) continue;
    complete = false;
    for (int i = 0; i < batch.size; ++i) result.present[i] -= std::isnan(residuals[j][i]) ? 1 : 0;
  }
  const Whitener& own = whitener(batch.groups[0].level);
  if (!complete) own.complete(residuals, batch.size, result.log_peaks.data());
  own.inverse_root().squares(residuals, batch.size, zeros_.data(), result.squares.data());
  for (int i = 0; i < batch.size; ++i) {
    result.log_peaks[i] += own.log_constant;
    if (std::isnan(result.squares[i])) result.squares[i] = infinity;  // an overflow with both signs
  }
  return result;
}

void Gaussian::condition(const Block& block, int column, const Group& group, double* means, double* variances) const {
  std::fill_n(means, group.size, all_means_.at(group.level)[column]);
  std::fill_n(variances, group.size, 0.0);
  const Eigen::Index size = std::ssize(kept_);
  const Eigen::Index own = std::ranges::find(kept_, column) - kept_.begin();
  const Eigen::VectorXd weights = own < size ? Eigen::VectorXd::Unit(size, own) : left_out_.at(column);
  if (weights.isZero(0)) return;
  thread_local PanelStore store;
  const Panel residuals = store.reserve(size);
  subtract(block, group, mean(group.level).data(), residuals);
  if (own < size) std::fill_n(residuals[own], group.size, missing_number);

  // Neighbours with the same gaps have the same variance, so only the first of them is asked for it.
  std::array<double, block_rows> corrections;
  Eigen::MatrixXd spread = Eigen::MatrixXd::Zero(size, size);
  for (int first = 0, end = 1; first < group.size; first = end++) {
    while (end < group.size && have_same_gaps(residuals, size, first, end)) ++end;
    spread.setZero();
    whitener(group.level).complete({.data = residuals.data + first}, 1, corrections.data(), nullptr, &spread);
    std::fill(variances + first, variances + end, weights.dot(spread * weights));
  }
  whitener(group.level).complete(residuals, group.size, corrections.data());
  add_combination(residuals, weights, group.size, means);
}

bool Gaussian::moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const {
  std::array<double, block_rows> centres;
  std::array<double, block_rows> spreads;
  for (const Group& group : groups) {
    condition(block, column, group, centres.data(), spreads.data());
    for (int i = 0; i < group.size; ++i) {
      means[group.slot][group.row(i)] = centres[i];
      variances[group.slot][group.row(i)] = spreads[i];
    }
  }
  return true;
}

bool Gaussian::probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                           Panel out) const {
  std::array<double, block_rows> centres;
  std::array<double, block_rows> spreads;
  for (const Group& group : groups) {
    condition(block, column, group, centres.data(), spreads.data());
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      out[group.slot][row] = symmetric_interval(lower[row], upper[row], centres[i], std::sqrt(spreads[i]), normal_cdf);
    }
  }
  return true;
}

// With z a draw of the whole residual, z_m + E[r_m | r_o - z_o] is a draw of its missing part r_m given the part r_o
// that is present. So no pattern of gaps needs a square root of its own.
void Gaussian::draw(const Block& block, const Group& group, const double* stretches, std::span<Random> by_row,
                    std::span<CellWriter> columns) const {
  const Eigen::Index size = std::ssize(kept_);
  thread_local PanelStore store;
  const Panel noise = store.reserve(2 * size);
  const Panel residuals = noise.from(size);
  boost::random::normal_distribution<double> normal;
  for (int i = 0; i < group.size; ++i) {
    Random random = by_row[group.row(i)];
    const double stretch = stretches != nullptr ? stretches[i] : 1;
    for (Eigen::Index j = 0; j < size; ++j) noise[j][i] = stretch * normal(random);
    by_row[group.row(i)] = random;
  }
  for (Eigen::Index j = 0; j < size; ++j) std::fill_n(noise[j] + group.size, lanes - 1, 0.0);
  correlate(whitener(group.level).root.matrixLLT(), group.size, noise);

  int present = 0;
  for (const int j : kept_) {
    for (int i = 0; i < group.size; ++i) present += std::isnan(block.columns[j].numbers[group.row(i)]) ? 0 : 1;
  }
  if (present > 0) {
    subtract(block, group, mean(group.level).data(), residuals);
    for (Eigen::Index j = 0; j < size; ++j)
      std::transform(residuals[j], residuals[j] + group.size, noise[j], residuals[j], std::minus());
    std::array<double, block_rows> corrections;
    whitener(group.level).complete(residuals, group.size, corrections.data());
    for (Eigen::Index j = 0; j < size; ++j)
      std::transform(noise[j], noise[j] + group.size, residuals[j], noise[j], std::plus());
  }

  for (int column = 0, j = 0; column < std::ssize(columns); ++column) {
    const bool is_kept = j < size && kept_[j] == column;
    std::array<double, block_rows> combined;
    const double* own = is_kept ? noise[j++] : combined.data();
    if (!is_kept) {
      combined.fill(0);
      add_combination(noise, left_out_.at(column), group.size, combined.data());
    }
    const double centre = all_means_.at(group.level)[column];
    for (int i = 0; i < group.size; ++i) {
      double& cell = columns[column].numbers[group.row(i)];
      if (std::isnan(cell)) cell = centre + own[i];
    }
  }
}

bool Gaussian::sample(const Block& block, Groups groups, std::span<Random> by_row,
                      std::span<CellWriter> columns) const {
  for (const Group& group : groups) draw(block, group, nullptr, by_row, columns);
  return true;
}

}  // namespace gdm::plugins
