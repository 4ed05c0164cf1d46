#include "decompositions.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace gdm::plugins::exact {

using Eigen::MatrixXd;

Spectrum spectrum_of(const MatrixXd& symmetric) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(symmetric);
  return {.values = solver.eigenvalues(), .vectors = solver.eigenvectors()};
}

LeastSquares least_squares(const MatrixXd& a, const Eigen::VectorXd& b) {
  const Eigen::Index size = a.cols();
  const Eigen::HouseholderQR<MatrixXd> qr(a);
  MatrixXd rotated = b;
  rotated.applyOnTheLeft(qr.householderQ().adjoint());

  // Each matrix has one more column, for b.
  MatrixXd solved = MatrixXd::Identity(size, size + 1);
  solved.col(size) = rotated.topRows(size);
  qr.matrixQR().topRows(size).triangularView<Eigen::Upper>().solveInPlace(solved);
  MatrixXd columns = MatrixXd::Identity(a.rows(), size + 1);
  rotated.topRows(size).setZero();
  columns.col(size) = rotated;
  columns.applyOnTheLeft(qr.householderQ());
  return {.orthonormal = columns.leftCols(size),
          .pivots = qr.matrixQR().diagonal(),
          .inverse = solved.leftCols(size),
          .solution = solved.col(size),
          .residuals = columns.col(size)};
}

}  // namespace gdm::plugins::exact
