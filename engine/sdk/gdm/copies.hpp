#pragma once

// Finds the columns that are linear copies of others, in a way that does not depend on their units.

#include <Eigen/Cholesky>
#include <vector>

namespace gdm {

/// A column is a copy if others leave less than this share of its variance unexplained. It is far above the rounding
/// error of a sum over millions of rows, and far below what any measured column leaves.
constexpr double copy_tolerance = 1e-11;

/// Whether some column of a covariance matrix is constant or a copy: its unexplained share is 1 / (R^-1)_jj,
/// where R is the correlation matrix.
inline bool is_singular(const Eigen::MatrixXd& covariance) {
  if (covariance.size() == 0) return false;
  if (!(covariance.diagonal().minCoeff() > 0)) return true;
  const Eigen::VectorXd scale = covariance.diagonal().cwiseSqrt().cwiseInverse();
  const Eigen::LLT<Eigen::MatrixXd> factor(scale.asDiagonal() * covariance * scale.asDiagonal());
  if (factor.info() != Eigen::Success) return true;
  if (factor.rcond() > 100 * copy_tolerance) return false;  // a cheap estimate that is within a small factor
  const Eigen::MatrixXd inverse = factor.matrixL().solve(Eigen::MatrixXd::Identity(scale.size(), scale.size()));
  return !(inverse.colwise().squaredNorm().maxCoeff() < 1 / copy_tolerance);
}

/// For columns that all vary, whether each is a copy of earlier ones. With no more `rows` than columns every column
/// is a combination of others by accident; then only a multiple of one column counts as a copy.
inline std::vector<bool> find_copies(const Eigen::MatrixXd& covariance, double rows) {
  const Eigen::Index size = covariance.rows();
  const Eigen::VectorXd scale = covariance.diagonal().cwiseSqrt().cwiseInverse();
  const Eigen::MatrixXd correlation = scale.asDiagonal() * covariance * scale.asDiagonal();

  // A Cholesky factorisation that skips each column whose pivot, its unexplained share, is negligible.
  std::vector<bool> copied(size);
  Eigen::MatrixXd factor = Eigen::MatrixXd::Zero(size, size);
  Eigen::Index rank = 0;
  for (Eigen::Index j = 0; j < size; ++j) {
    const Eigen::VectorXd rest = correlation.col(j).tail(size - j) -
                                 factor.bottomLeftCorner(size - j, rank) * factor.row(j).head(rank).transpose();
    copied[j] = rest[0] < copy_tolerance;
    if (!copied[j]) factor.col(rank++).tail(size - j) = rest / std::sqrt(rest[0]);
  }
  if (static_cast<double>(rank + 1) < rows || rows < static_cast<double>(rank)) return copied;
  for (Eigen::Index j = 1; j < size; ++j) {
    copied[j] = rows > 2 && 1 - correlation.col(j).head(j).cwiseAbs2().maxCoeff() < copy_tolerance;
  }
  return copied;
}

}  // namespace gdm
