#pragma once

// Sums of products square a design's condition number, which leaves a high polynomial no digits. Such a design is
// factorised as X = QR by Householder's reflections instead, and trained on X R^-1, whose columns are orthogonal.

#include <Eigen/Core>

#include "design.hpp"

namespace gdm::plugins {

/// Whether a covariance matrix is too near singular for its inverse to keep nine digits.
bool is_ill_conditioned(const Eigen::MatrixXd& covariance);

/// The R of some dense features of the training rows.
class Factorisation {
 public:
  /// With `beside_constant`, of what a constant leaves unexplained.
  Factorisation(const Design& design, const Rows& rows, std::vector<int> features, bool beside_constant);

  [[nodiscard]] const std::vector<int>& features() const { return features_; }
  /// The root mean square of what the earlier features leave unexplained of one.
  [[nodiscard]] double residual(std::size_t place) const;
  void remove(std::size_t place);
  /// A `Design::basis` that makes these features orthogonal, with mean squares of 1.
  [[nodiscard]] std::vector<double> basis(int dense) const;

 private:
  std::vector<int> features_;
  Eigen::MatrixXd upper_;
};

/// The weights of a basis's features that have the same effect as `weights`, by feature and output, of the plain ones.
void to_basis(const Design& design, int outputs, std::vector<double>& weights);
void from_basis(const Design& design, int outputs, std::vector<double>& weights);

}  // namespace gdm::plugins
