#include "scatter.hpp"

#include <array>
#include <gdm/error.hpp>
#include <gdm/kernels.hpp>

namespace gdm::plugins::exact {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The share of a sum of squares below which a remainder is only rounding.
constexpr double feature_rounding = 1e-12;
constexpr double response_rounding = 1e-14;

/// Exactly the value of a constant column.
double mean_of(const double* x, const double* weights, int rows) {
  double sum = 0;
  double total = 0;
  for (int i = 0; i < rows; ++i) {
    sum += weights[i] * (x[i] - x[0]);
    total += weights[i];
  }
  return x[0] + sum / total;
}

/// Cholesky's method, which always takes the feature that has the largest share of its variance left.
void set_square_root(const MatrixXd& products, Reduced& out) {
  const Index features = products.rows() - 1;
  const Eigen::ArrayXd whole = products.diagonal();
  Eigen::ArrayXd left = whole;
  MatrixXd root(features + 1, features);
  Index rank = 0;
  for (Index pivot = 0; rank < features; ++rank) {
    if ((whole > 0).select(left / whole, 0).head(features).maxCoeff(&pivot) <= feature_rounding) break;
    VectorXd next = products.col(pivot);
    next.noalias() -= root.leftCols(rank) * root.row(pivot).head(rank).transpose();
    root.col(rank) = next / std::sqrt(next[pivot]);
    left -= root.col(rank).array().square();
    left[pivot] = 0;
  }
  out.rows = root.leftCols(rank).transpose();
  out.misfit = left[features] > response_rounding * whole[features] ? left[features] : 0;
}

}  // namespace

void Scatter::add(Panel columns, int size, const double* weights, int rows) {
  if (rows == 0) return;
  if (products_.size() == 0) {
    products_.setZero(size + 1, size + 1);
    origin_.resize(size);
    for (int j = 0; j < size; ++j) origin_[j] = mean_of(columns[j], weights, rows);
  }
  double* __restrict roots = columns[size];
  for (int i = 0; i < rows; ++i) roots[i] = std::sqrt(weights[i]);
  for (int j = 0; j < size; ++j) {
    double* __restrict x = columns[j];
    const double origin = origin_[j];
    for (int i = 0; i < rows; ++i) x[i] = (x[i] - origin) * roots[i];
  }
  for (int j = 0; j <= size; ++j) std::fill(columns[j] + rows, columns[j] + padded(rows), 0.0);
  add_dots(columns, size + 1, columns, size + 1, rows, products_.data(), size + 1, Part::lower);
}

/// The lighter sums move to the origin of the heavier.
void Scatter::merge(Scatter& other) {
  if (other.weight() > weight()) std::swap(*this, other);
  if (other.weight() == 0) return;
  const Index size = origin_.size();
  VectorXd shift = VectorXd::Zero(size + 1);
  shift.head(size) = other.origin_ - origin_;
  const VectorXd halfway = other.products_.col(size) + other.weight() / 2 * shift;
  for (Index j = 0; j <= size; ++j)
    products_.col(j) += other.products_.col(j) + shift * halfway[j] + halfway * shift[j];
}

Reduced Scatter::reduce(int size) const {
  if (weight() == 0) return {.origin = VectorXd::Zero(size), .mean = VectorXd::Zero(size), .rows = MatrixXd(0, size)};
  if (!products_.allFinite())
    throw ArgumentError({}, "the numbers are too large to square and add", "rescale the columns or the weights");
  Reduced result{.weight = weight(), .origin = origin_, .mean = products_.col(size).head(size) / weight()};
  MatrixXd centred = products_.topLeftCorner(size, size).selfadjointView<Eigen::Upper>();
  for (Index j = 0; j < size; ++j) centred.col(j) -= weight() * result.mean[j] * result.mean;
  set_square_root(centred, result);
  return result;
}

}  // namespace gdm::plugins::exact
