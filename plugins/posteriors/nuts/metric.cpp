#include "metric.hpp"

#include <Eigen/Eigenvalues>

namespace gdm::plugins {
namespace {

/// The weight, in draws, of the present scales.
constexpr double prior_draws = 5;

/// The precision P with P A P = B, from the scatter A of positions and B of gradients. It makes the posterior's scores
/// closest to a standard normal's. Unlike the inverse of A, it has no sampling
/// noise where the posterior is Gaussian. The scales come first, as they need few draws. The correlations are then
/// drawn towards those of the present metric, the more the larger the block.
MatrixXd matched_precision(MatrixXd positions, MatrixXd gradients) {
  const VectorXd scales =
      ((gradients.diagonal().array() + prior_draws) / (positions.diagonal().array() + prior_draws)).pow(0.25);
  if (scales.size() == 1) return scales.cwiseAbs2();
  positions = scales.asDiagonal() * positions * scales.asDiagonal();
  gradients = scales.cwiseInverse().asDiagonal() * gradients * scales.cwiseInverse().asDiagonal();
  positions.diagonal().array() += prior_draws + scales.size();
  gradients.diagonal().array() += prior_draws + scales.size();

  // With B = R R', P = R (R' A R)^(-1/2) R'.
  const MatrixXd root = gradients.llt().matrixL();
  const MatrixXd turned = root.transpose() * positions;
  const Eigen::SelfAdjointEigenSolver<MatrixXd> inner(MatrixXd(turned * root));
  MatrixXd half = root * inner.eigenvectors();
  half = scales.asDiagonal() * half * inner.eigenvalues().array().pow(-0.25).matrix().asDiagonal();
  return half * half.transpose();
}

void add_square(const VectorXd& vector, BlockMatrix& sum) {
  for (const auto& block : sum.blocks) {
    const auto part = vector.segment(block.at, block.side);
    sum[block].noalias() += part * part.transpose();
  }
}

double largest_factor(const MatrixXd& precision) {
  const VectorXd values = Eigen::SelfAdjointEigenSolver<MatrixXd>(precision, Eigen::EigenvaluesOnly).eigenvalues();
  return values.allFinite() && values[0] > 0 ? std::sqrt(std::max(values.maxCoeff(), 1 / values[0])) : infinity;
}

}  // namespace

/// A correction that rounding has spoilt is left out.
void Metric::apply(Correction correction) {
  if (const std::optional<Spread> change = Spread::from_precision(std::move(correction.precision))) {
    centre = theta_at(correction.mean);
    spread.compose(*change);
  }
}

Scatter::Scatter(const Metric& metric)
    : sum_(VectorXd::Zero(metric.centre.size())), positions_(metric.spread.factor().zeroed()), gradients_(positions_) {}

void Scatter::add(const VectorXd& z, const VectorXd& gradient) {
  ++count_;
  sum_ += z;
  add_square(z, positions_);
  add_square(gradient, gradients_);
}

void Scatter::merge(const Scatter& other) {
  count_ += other.count_;
  sum_ += other.sum_;
  positions_.values += other.positions_.values;
  gradients_.values += other.gradients_.values;
}

/// The gradients are not centred: their mean under the posterior is 0.
Correction Scatter::correction() const {
  Correction correction{.mean = sum_ / count_, .precision = positions_};
  for (const auto& block : positions_.blocks) {
    const auto mean = correction.mean.segment(block.at, block.side);
    const MatrixXd precision =
        matched_precision(positions_[block] - count_ * mean * mean.transpose(), gradients_[block]);
    correction.precision[block] = precision;
    correction.factor = std::max(correction.factor, largest_factor(precision));
  }
  return correction;
}

}  // namespace gdm::plugins
