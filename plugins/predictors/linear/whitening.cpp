#include "whitening.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>

namespace gdm::plugins {
namespace {

using Eigen::MatrixXd;
using ByRow = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

MatrixXd upper_factor(const MatrixXd& tall) {
  return Eigen::HouseholderQR<MatrixXd>(tall).matrixQR().topRows(tall.cols()).triangularView<Eigen::Upper>();
}

/// The R of some rows, stacked on more rows, factorises to the R of them all.
class FactorScan final : public Accumulator {
 public:
  FactorScan(const Design& design, const std::vector<int>& features)
      : upper(MatrixXd::Zero(std::ssize(features), std::ssize(features))), design_(design), features_(features) {}

  void add(const Block& block, const Group& rows) override {
    block_.load(design_, block);
    stack(MatrixXd::NullaryExpr(rows.size, upper.cols(), [&](Eigen::Index i, Eigen::Index j) {
      const int row = rows.row(static_cast<int>(i));
      return std::sqrt(rows.weight(row)) * block_.dense()[features_[j]][row];
    }));
    for (int i = 0; i < rows.size; ++i) weight += rows.weight(rows.row(i));
  }
  void merge(Accumulator& later) override {
    stack(static_cast<FactorScan&>(later).upper);
    weight += static_cast<FactorScan&>(later).weight;
  }

  MatrixXd upper;
  double weight = 0;

 private:
  void stack(const MatrixXd& rows) {
    MatrixXd both(upper.rows() + rows.rows(), upper.cols());
    both << upper, rows;
    upper = upper_factor(both);
  }

  const Design& design_;
  const std::vector<int>& features_;
  DesignBlock block_;
};

}  // namespace

bool is_ill_conditioned(const MatrixXd& covariance) {
  if (covariance.rows() < 2) return false;
  const Eigen::VectorXd scale = covariance.diagonal().cwiseSqrt().cwiseInverse();
  const Eigen::LLT<MatrixXd> factor(scale.asDiagonal() * covariance * scale.asDiagonal());
  return factor.info() != Eigen::Success || !(factor.rcond() > 1e-7);
}

Factorisation::Factorisation(const Design& design, const Rows& rows, std::vector<int> features, bool beside_constant)
    : features_(std::move(features)) {
  std::vector<int> all = features_;
  if (beside_constant) all.insert(all.begin(), 0);
  const auto scan = rows.reduce<FactorScan>(1, design, all);
  upper_ = scan.upper.bottomRightCorner(std::ssize(features_), std::ssize(features_)) / std::sqrt(scan.weight);
}

double Factorisation::residual(std::size_t place) const {
  return std::abs(upper_.diagonal()[static_cast<Eigen::Index>(place)]);
}

void Factorisation::remove(std::size_t place) {
  const auto before = static_cast<Eigen::Index>(place);
  MatrixXd rest(upper_.rows(), upper_.cols() - 1);
  rest.leftCols(before) = upper_.leftCols(before);
  rest.rightCols(rest.cols() - before) = upper_.rightCols(rest.cols() - before);
  upper_ = upper_factor(rest);
  features_.erase(features_.begin() + before);
}

std::vector<double> Factorisation::basis(int dense) const {
  const MatrixXd inverse =
      upper_.triangularView<Eigen::Upper>().solve(MatrixXd::Identity(upper_.rows(), upper_.rows()));
  ByRow whole = ByRow::Identity(dense, dense);
  whole(features_, features_) = inverse;
  return {whole.data(), whole.data() + whole.size()};
}

void to_basis(const Design& design, int outputs, std::vector<double>& weights) {
  if (design.basis.empty()) return;
  Eigen::Map<ByRow> dense(weights.data(), design.dense, outputs);
  const MatrixXd basis = Eigen::Map<const ByRow>(design.basis.data(), design.dense, design.dense);
  const Eigen::VectorXd scale = basis.rowwise().norm().cwiseInverse();
  dense = Eigen::HouseholderQR<MatrixXd>(scale.asDiagonal() * basis).solve(MatrixXd(scale.asDiagonal() * dense));
}

void from_basis(const Design& design, int outputs, std::vector<double>& weights) {
  if (design.basis.empty()) return;
  Eigen::Map<ByRow> dense(weights.data(), design.dense, outputs);
  dense = ByRow(Eigen::Map<const ByRow>(design.basis.data(), design.dense, design.dense).lazyProduct(dense));
}

}  // namespace gdm::plugins
