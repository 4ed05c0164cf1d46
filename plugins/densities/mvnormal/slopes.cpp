#include "gaussian.hpp"

namespace gdm::plugins {

// With the precision P and a residual r whose gaps hold their conditional means, let u = P r. The derivative by the
// mean is u, and by the covariance (u u' - P + P C P) / 2, where C is the conditional covariance of the gaps.
void Gaussian::add_slopes(const Block& block, const Batch& batch, const double* precisions, const Values& values,
                          Values& slopes) const {
  const auto size = static_cast<int>(kept_.size());
  const int level = batch.groups[0].level;
  const bool of_covariance = values[1].role != Role::fixed;
  const bool complete = is_complete(block);
  const Eigen::MatrixXd& precision = whitener(level).precision();
  thread_local PanelStore store;
  const Panel residuals = store.reserve(2 * size);
  const Panel u = residuals.from(size);
  std::array<double, block_rows> weights{};
  double total = 0;
  batch.for_each([&](const Group& group, int row, int place) { total += weights[place] = group.weight(row); });

  subtract_means(block, batch, residuals);
  Eigen::MatrixXd spread;
  if (!complete) {
    std::array<double, block_rows> corrections;
    if (of_covariance) spread.setZero(size, size);
    whitener(level).complete(residuals, batch.size, corrections.data(), weights.data(),
                             of_covariance ? &spread : nullptr);
  }
  for (int i = 0; i < batch.size && precisions != nullptr; ++i) weights[i] *= precisions[i];
  multiply(residuals, size, batch.size, precision.data(), zeros_.data(), size, u);
  const Panel weighted = residuals;
  for (int j = 0; j < size; ++j) {
    for (int i = 0; i < batch.size; ++i) {
      u[j][i] = weights[i] != 0 ? u[j][i] : 0;  // a row without weight may have overflowed
      weighted[j][i] = weights[i] * u[j][i];
    }
  }

  for (int j = 0; j < size && values[0].role != Role::fixed; ++j) {
    const double* next = weighted[j];
    for (const Group& group : batch.groups) {
      slopes[0].at(group.level)[kept_[j]] += Eigen::Map<const Eigen::VectorXd>(next, group.size).sum();
      next += group.size;
    }
  }
  if (!of_covariance) return;
  Eigen::MatrixXd twice = -total * precision;
  if (!complete) twice.noalias() += precision * spread * precision;
  add_dots(weighted, size, u, size, batch.size, twice.data(), size, Part::lower);
  const std::span<double> out = slopes[1].at(level);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j)
      out[kept_[i] * values[0].size + kept_[j]] += twice(std::min(i, j), std::max(i, j)) / 2;
  }
}

}  // namespace gdm::plugins
