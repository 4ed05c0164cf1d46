#pragma once

#include <Eigen/Cholesky>
#include <gdm/optimiser.hpp>
#include <span>
#include <vector>

namespace gdm {

/// Solves with a block-diagonal curvature, as `Smooth::evaluate` gives it. A block that is not positive definite is
/// damped until it is, in proportion to its own diagonal, so that the units of theta do not matter.
class BlockCholesky {
 public:
  BlockCholesky() = default;
  BlockCholesky(std::vector<int> sides, std::vector<double> curvature)
      : sides_(std::move(sides)), factors_(std::move(curvature)) {
    double* block = factors_.data();
    for (const Eigen::Index side : sides_) {
      if (side == 1) {
        *block = std::sqrt(usable(*block));
      } else {
        factorise(Eigen::Map<Eigen::MatrixXd>(block, side, side));
      }
      block += side * side;
    }
  }

  void solve_in_place(Eigen::VectorXd& vector) const {
    const double* block = factors_.data();
    Eigen::Index at = 0;
    for (const Eigen::Index side : sides_) {
      if (side == 1) {
        vector[at] /= *block * *block;
      } else {
        const Eigen::Map<const Eigen::MatrixXd> factor(block, side, side);
        factor.triangularView<Eigen::Lower>().solveInPlace(vector.segment(at, side));
        factor.transpose().triangularView<Eigen::Upper>().solveInPlace(vector.segment(at, side));
      }
      at += side;
      block += side * side;
    }
  }

 private:
  static double usable(double diagonal) {
    return std::isfinite(diagonal) ? std::max(std::abs(diagonal), 1e-200) : 1e200;
  }

  static void factorise(Eigen::Map<Eigen::MatrixXd> block) {
    const Eigen::MatrixXd original = block;
    const Eigen::VectorXd size = original.diagonal().unaryExpr(&usable);
    for (const double damping : {1e-14, 1e-11, 1e-7, 1e-3, 0.1, 0.5, 2.0, 10.0, 1e3}) {
      block = original;
      block.diagonal() += damping * size;
      if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(block).info() == Eigen::Success && block.allFinite()) return;
    }
    block = size.cwiseSqrt().asDiagonal();
  }

  std::vector<int> sides_;
  std::vector<double> factors_;
};

/// One block of rows in how many is enough to estimate a Hessian to within a few tenths, or with `Order::diagonal` to
/// precondition with; 1 if that saves little.
inline int sampling_interval(std::int64_t rows, std::int64_t largest_block, Order order = Order::hessian) {
  const std::int64_t interval =
      rows / (std::max<std::int64_t>(256, largest_block) * (order == Order::hessian ? 64 : 12));
  return interval < 3 ? 1 : static_cast<int>(std::min<std::int64_t>(interval, 32));
}

}  // namespace gdm
