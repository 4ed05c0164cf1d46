#pragma once

// Eigen's decompositions are slow to compile, so one file holds them.

#include <Eigen/Core>

namespace gdm::plugins::exact {

struct Spectrum {
  Eigen::VectorXd values;  // in rising order
  Eigen::MatrixXd vectors;
};

Spectrum spectrum_of(const Eigen::MatrixXd& symmetric);

/// A = Q T, for an A with no fewer rows than columns, and the least-squares solution of A x = b.
struct LeastSquares {
  Eigen::MatrixXd orthonormal;  // Q
  Eigen::VectorXd pivots;       // the diagonal of T
  Eigen::MatrixXd inverse;      // of T
  Eigen::VectorXd solution;
  Eigen::VectorXd residuals;  // not found by subtraction, so a large b costs them no digits
};

LeastSquares least_squares(const Eigen::MatrixXd& a, const Eigen::VectorXd& b);

}  // namespace gdm::plugins::exact
