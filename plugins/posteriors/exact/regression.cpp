#include "regression.hpp"

#include <gdm/vector_math.hpp>
#include <numeric>

#include "decompositions.hpp"

namespace gdm::plugins::exact {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

bool is_flat(const NormalPrior& prior) { return prior.sd == infinity; }

/// The mode solves these by least squares: one equation for the mean of the rows, those of their scatter, and one for
/// each prior. Unlike the normal equations, they never add a mean's square to a variance.
struct Equations {
  Equations(const Reduced& rows, std::span<const NormalPrior> priors, double scale)
      : size(std::ssize(priors)), of_data(1 + rows.rows.rows()), flat(std::ranges::count_if(priors, is_flat)) {
    MatrixXd all = MatrixXd::Zero(std::max(of_data + size - flat, size), size + 1);
    all.row(0) = (rows.origin + rows.mean).transpose() * (std::sqrt(rows.weight) / scale);
    all.middleRows(1, of_data - 1) = rows.rows / scale;
    for (Index j = 0, next = of_data; j < size; ++j) {
      if (is_flat(priors[j])) continue;
      all(next, j) = 1 / priors[j].sd;
      all(next++, size) = priors[j].mean / priors[j].sd;
    }
    // An intercept goes first, where it takes up the means without rounding.
    const VectorXd spread = all.bottomRows(all.rows() - 1).colwise().norm();
    const auto rank_of = [&](Index j) {
      return std::pair(!is_flat(priors[j]), all(0, j) == 0 ? infinity : spread[j] / std::abs(all(0, j)));
    };
    order.resize(size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, rank_of);
    left.resize(all.rows(), size);
    for (Index j = 0; j < size; ++j) left.col(j) = all.col(order[j]);
    right = all.col(size);
  }

  /// Whether the flat weights, which come first, have pivots that are more than rounding.
  [[nodiscard]] bool are_determined(const VectorXd& pivots) const {
    for (Index j = 0; j < flat; ++j) {
      const double rounding = 1e-8 * left.col(j).tail(left.rows() - 1).norm() + 1e-14 * std::abs(left(0, j));
      if (!(std::abs(pivots[j]) > rounding)) return false;
    }
    return true;
  }

  Index size;
  Index of_data;
  Index flat;
  std::vector<Index> order;  // the weight of each column
  MatrixXd left;
  VectorXd right;
};

/// Rotates the directions until the prior's precision is diagonal, and with it the rows'. Flat directions stay first.
void diagonalise(const Equations& equations, LeastSquares& fit) {
  const Index proper = equations.size - equations.flat;
  if (proper < 2) return;
  const MatrixXd of_prior = fit.orthonormal.bottomRightCorner(proper, proper);
  const MatrixXd rotation = spectrum_of(of_prior.transpose() * of_prior).vectors;
  fit.orthonormal.rightCols(proper) *= rotation;
  fit.inverse.rightCols(proper) *= rotation;
}

void set_precisions(const Equations& equations, const LeastSquares& fit, Regression& out) {
  const Index of_data = equations.of_data;
  const Index of_prior = equations.size - equations.flat;
  out.data = VectorXd::Ones(equations.size);
  out.prior = out.pull = VectorXd::Zero(equations.size);
  double explained = 0;
  for (Index j = equations.flat; j < equations.size; ++j) {
    const auto by_data = fit.orthonormal.col(j).head(of_data);
    const auto by_prior = fit.orthonormal.col(j).tail(of_prior);
    out.prior[j] = by_prior.squaredNorm();
    out.data[j] = j < of_data && by_data.squaredNorm() > 1e-20 ? by_data.squaredNorm() : 0;
    if (out.data[j] == 0) continue;
    // At the mode the rows and the prior pull equally hard, and the weaker of them has the more digits.
    out.pull[j] =
        out.data[j] < 0.5 ? by_data.dot(fit.residuals.head(of_data)) : -by_prior.dot(fit.residuals.tail(of_prior));
    explained += out.pull[j] * out.pull[j] / out.data[j];
  }
  const double squares = fit.residuals.head(of_data).squaredNorm();
  const double rounding = 1e-12 * squares + 1e-30 * equations.right.head(of_data).squaredNorm();
  if (squares - explained > rounding) out.misfit += squares - explained;
}

/// Calls `visit(name, numbers, size)` for each part of a regression.
template <class Self, class Visit>
void for_each_array(Self& self, const Visit& visit) {
  const auto array = [&](const char* name, auto& numbers) { visit(name, numbers.data(), numbers.size()); };
  array("mode", self.mode);
  array("basis", self.basis);
  array("origin", self.origin);
  array("data", self.data);
  array("prior", self.prior);
  array("pull", self.pull);
  array("at_origin", self.at_origin);
  visit("fitted", &self.fitted, 1);
  visit("misfit", &self.misfit, 1);
}

}  // namespace

Eigen::ArrayXd Regression::variances(double ratio) const {
  return (data.array() / (ratio * ratio) + prior.array()).inverse();
}

Eigen::ArrayXd Regression::means(double ratio) const {
  return variances(ratio) * (1 / (ratio * ratio) - 1) * pull.array();
}

void Regression::save(State& state) const {
  for_each_array(*this, [&](const char* name, const double* numbers, Index length) {
    std::copy_n(numbers, length, std::back_inserter(state[name]));
  });
}

std::vector<Regression> Regression::load(const State& state, std::size_t count, Index size) {
  array_of(state, "basis", count * size * size);
  const VectorXd blank = VectorXd::Zero(size);
  std::vector<Regression> all(
      count, {blank, MatrixXd::Zero(size, size), VectorXd::Zero(size + 1), blank, blank, blank, blank});
  for (std::size_t i = 0; i < count; ++i) {
    Regression& own = all[i];
    for_each_array(own, [&](const char* name, double* numbers, Index length) {
      std::copy_n(array_of(state, name, count * length).data() + i * length, length, numbers);
    });
    const auto data = own.data.array();
    const auto prior = own.prior.array();
    if (!(own.misfit >= 0 && (data >= 0 && prior >= 0 && data + prior > 0).all()))
      throw Error("'data', 'prior' and 'misfit' should hold precisions and sums of squares");
  }
  return all;
}

std::optional<Regression> solve_regression(const Reduced& rows, std::span<const NormalPrior> priors, double scale,
                                           bool for_any_sd) {
  const Equations equations(rows, priors, scale);
  const Index size = equations.size;
  LeastSquares fit =
      size > 0 ? least_squares(equations.left, equations.right) : LeastSquares{.residuals = equations.right};
  if (!equations.are_determined(fit.pivots)) return std::nullopt;
  if (for_any_sd) diagonalise(equations, fit);

  Regression result{.mode = VectorXd(size), .basis = MatrixXd(size, size), .origin = rows.origin};
  for (Index j = 0; j < size; ++j) {
    result.mode[equations.order[j]] = fit.solution[j];
    result.basis.row(equations.order[j]) = fit.inverse.row(j);
  }
  if (for_any_sd) {
    result.misfit = rows.misfit / scale / scale;
    set_precisions(equations, fit, result);
  } else {
    result.prior = VectorXd::Ones(size);
    result.data = result.pull = VectorXd::Zero(size);
  }

  // The first equation gives the prediction at the rows' mean, with no cancellation between the weights.
  result.at_origin = VectorXd::Zero(size);
  if (rows.weight == 0) return result;
  const double unit = scale / std::sqrt(rows.weight);
  result.fitted = rows.mean[size] - unit * fit.residuals[0] - rows.mean.head(size).dot(result.mode);
  for (Index j = 0; j < size; ++j)
    result.at_origin[j] = unit * fit.orthonormal(0, j) - rows.mean.head(size).dot(result.basis.col(j));
  return result;
}

SdLikelihood::SdLikelihood(std::span<const Regression> regressions, double rows) : freedom_(rows) {
  for (const Regression& each : regressions) {
    misfit_ += each.misfit;
    for (Index j = 0; j < each.size(); ++j) {
      if (each.prior[j] == 0) freedom_ -= 1;
      if (each.prior[j] == 0 || each.data[j] == 0) continue;
      data_.push_back(each.data[j]);
      prior_.push_back(each.prior[j]);
      conflict_.push_back(each.pull[j] / each.data[j] * (each.pull[j] / each.prior[j]));
    }
  }
}

double SdLikelihood::log_at(double ratio) const {
  const double t = 1 / (ratio * ratio);
  double sum = t * misfit_;
#pragma omp simd reduction(+ : sum)
  for (std::size_t j = 0; j < data_.size(); ++j) {
    const double precision = t * data_[j] + prior_[j];
    sum += std::log(precision) + conflict_[j] * (t / precision);
  }
  return -freedom_ * std::log(ratio) - sum / 2;
}

}  // namespace gdm::plugins::exact
