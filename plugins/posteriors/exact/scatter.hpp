#pragma once

// The sums of a linear regression.

#include <Eigen/Core>
#include <gdm/block.hpp>

namespace gdm::plugins::exact {

/// The rows of a regression, reduced to a few that have the same sums of squares and products about their mean.
/// The last element of each vector, and the last column, belong to the response.
struct Reduced {
  double weight = 0;
  Eigen::VectorXd origin;  // a point among the rows
  Eigen::VectorXd mean;    // less the origin
  Eigen::MatrixXd rows;    // linearly independent in their features
  double misfit = 0;       // the part of the response's sum of squares that these rows leave out
};

/// Weighted sums of products, about a point among the rows, so that a large offset costs no digits.
class Scatter {
 public:
  /// `columns` holds the features and then the response, for `rows` rows of positive weight. It is overwritten, and
  /// needs room for one more column.
  void add(Panel columns, int size, const double* weights, int rows);
  void merge(Scatter& other);
  [[nodiscard]] Reduced reduce(int size) const;

 private:
  [[nodiscard]] double weight() const { return products_.size() > 0 ? products_(origin_.size(), origin_.size()) : 0; }

  Eigen::VectorXd origin_;
  Eigen::MatrixXd products_;  // the upper triangle, with a last column of ones
};

}  // namespace gdm::plugins::exact
