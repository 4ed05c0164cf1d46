#pragma once

#include <Eigen/Core>
#include <memory>
#include <vector>

namespace gdm {
class BlockCholesky;
}

namespace gdm::plugins {

using Eigen::VectorXd;
/// Some elements of theta, in ascending order.
using Subset = std::vector<Eigen::Index>;

/// A symmetric block-diagonal matrix, as `Smooth::evaluate` gives it.
class Curvature {
 public:
  Curvature() = default;
  Curvature(std::vector<int> sides, std::vector<double> blocks);
  explicit Curvature(const VectorXd& diagonal);

  [[nodiscard]] Eigen::Index size() const { return std::ssize(columns_); }
  /// Positive, whatever the signs.
  [[nodiscard]] VectorXd diagonal_sizes() const;
  [[nodiscard]] int largest_side() const;
  /// Whether the element shares its block with others.
  [[nodiscard]] bool is_coupled(Eigen::Index i) const { return columns_[i].side > 1; }
  [[nodiscard]] Curvature restricted(const Subset& subset) const;
  [[nodiscard]] VectorXd times(const VectorXd& vector) const;
  void add_column(Eigen::Index i, double factor, VectorXd& sum) const {
    const Column& column = columns_[i];
    sum.segment(column.top, column.side) += factor * VectorXd::Map(&blocks_[column.start], column.side);
  }

  void scale(double factor);
  void set_diagonal(const VectorXd& diagonal);
  void add_to_diagonal(double amount);

 private:
  friend class Inverse;
  struct Column {
    Eigen::Index start;  // in `blocks_`
    int top;             // the first row of its block
    int side;
  };

  [[nodiscard]] Eigen::Index diagonal_at(Eigen::Index i) const { return columns_[i].start + i - columns_[i].top; }

  std::vector<int> sides_;
  std::vector<double> blocks_;
  std::vector<Column> columns_;
};

/// The inverse of a curvature, damped until it is positive definite.
class Inverse {
 public:
  Inverse() = default;
  explicit Inverse(Curvature curvature);
  [[nodiscard]] VectorXd times(VectorXd vector) const;

 private:
  std::shared_ptr<const BlockCholesky> factors_;
};

}  // namespace gdm::plugins
