#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

namespace gdm::plugins {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A block-diagonal matrix, stored as `Evaluation::curvature` is.
struct BlockMatrix {
  struct Block {
    Index at;  // the first row and column
    Index side;
    Index first;  // in `values`
  };

  explicit BlockMatrix(const std::vector<int>& sides) {
    Index count = 0;
    for (const Index side : sides) {
      blocks.push_back({.at = size, .side = side, .first = count});
      size += side;
      count += side * side;
    }
    values.setZero(count);
  }

  static BlockMatrix from_diagonal(const VectorXd& diagonal) {
    BlockMatrix matrix(std::vector<int>(diagonal.size(), 1));
    matrix.values = diagonal;
    return matrix;
  }

  [[nodiscard]] BlockMatrix zeroed() const {
    BlockMatrix matrix = *this;
    matrix.values.setZero();
    return matrix;
  }

  [[nodiscard]] VectorXd diagonal() const {
    VectorXd result(size);
    for (const Block& block : blocks) result.segment(block.at, block.side) = (*this)[block].diagonal();
    return result;
  }

  Eigen::Map<MatrixXd> operator[](const Block& block) { return {&values[block.first], block.side, block.side}; }
  Eigen::Map<const MatrixXd> operator[](const Block& block) const {
    return {values.data() + block.first, block.side, block.side};
  }

  std::vector<Block> blocks;
  Index size = 0;
  VectorXd values;
};

/// Of a vector, or of a column of a matrix.
template <class Vector>
std::span<const double> span_of(const Vector& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

inline Eigen::Map<const VectorXd> vector_of(std::span<const double> numbers) {
  return {numbers.data(), std::ssize(numbers)};
}

}  // namespace gdm::plugins
