#pragma once

// What `laplace` and `vi` do with their Gaussian: draw from it, and check it against the posterior.

#include <iomanip>
#include <sstream>

#include "pareto.hpp"
#include "spread.hpp"

namespace gdm::plugins {

/// Turns each column from a standard normal point into a theta.
using Placement = std::function<void(Eigen::Ref<MatrixXd>)>;

inline Option draws_option() {
  return {.name = "draws",
          .type = Option::Type::whole,
          .summary = "the draws that stand for the posterior",
          .lowest = 10,
          .highest = 1e7,
          .fallback = 4000};
}

/// Fills the columns with standard normal points in opposite pairs, and an odd one out with zeros. Their mean is
/// exactly 0 and their variances 1. So are their correlations 0: all of them if the dimension allows, or else those
/// within each of the `blocks` that is small enough.
inline void fill_balanced(Eigen::Ref<MatrixXd> points, const std::vector<BlockMatrix::Block>& blocks, Random random) {
  const Index pairs = points.cols() / 2;
  auto half = points.leftCols(pairs);
  for (auto point : half.colwise()) point = standard_normals(points.rows(), random);
  const double share = 2.0 / points.cols();
  const VectorXd sds = (share * half.rowwise().squaredNorm()).cwiseSqrt();
  half.array().colwise() /= sds.array();

  const auto decorrelate = [&](Index at, Index side) {
    if (side > std::min<Index>(pairs, 1000)) return false;
    auto rows = half.middleRows(at, side);
    if (side > 1) MatrixXd(share * rows * rows.transpose()).llt().matrixL().solveInPlace(rows);
    return true;
  };
  if (!decorrelate(0, points.rows())) {
    for (const auto& block : blocks) decorrelate(block.at, block.side);
  }

  points.rightCols(points.cols() % 2).setZero();
  for (Index pair = pairs; pair-- > 0;) {
    points.col(2 * pair + 1) = -points.col(pair);
    points.col(2 * pair) = points.col(pair);
  }
}

/// The logarithms of the posterior's density over the Gaussian's, up to a constant, at independent draws from the
/// Gaussian: the fewer, the more each costs.
inline Eigen::ArrayXd log_importance_ratios(Sampled& posterior, const Placement& place) {
  const Job job = posterior.job();
  const double cost = static_cast<double>(job.rows + job.largest_block) * job.parameters;
  const int count = static_cast<int>(std::clamp(1e9 / cost, 200.0, 4000.0));
  Random random(job.seed, check_stream);
  MatrixXd points = standard_normals(job.parameters * count, random).reshaped(job.parameters, count);
  Eigen::ArrayXd log_ratios = points.colwise().squaredNorm() / 2;
  place(points);
  posterior.in_parallel(count, [&](int i) { log_ratios[i] -= value_at(posterior, span_of(points.col(i))); });
  return log_ratios;
}

inline std::vector<std::string> gaussian_warnings(const Eigen::ArrayXd& log_ratios) {
  std::ostringstream text;
  text << std::setprecision(3);
  if (const Index impossible = log_ratios.isInf().count(); impossible > 0) {
    text << "about " << 100.0 * impossible / log_ratios.size()
         << "% of the Gaussian lies where the posterior's density is zero";
  } else if (const double k = pareto_k(log_ratios); k > 0.7) {
    text << "the Gaussian is a poor match for this posterior (Pareto k is " << k << ", above 0.7)";
  } else {
    return {};
  }
  return {text.str() + ", so means and intervals may be wrong: use `fit nuts()`"};
}

/// Hands the objective its draws.
inline void keep_gaussian(Sampled& posterior, const Placement& place, const std::vector<BlockMatrix::Block>& blocks,
                          const Options& options) {
  const Job job = posterior.job();
  const auto count = static_cast<Index>(options.number("draws", draws_option().fallback));
  check_room_for(count, job);
  Draws draws{.theta = std::vector<double>(count * job.parameters),
              .warnings = gaussian_warnings(log_importance_ratios(posterior, place))};
  Eigen::Map<MatrixXd> points(draws.theta.data(), job.parameters, count);
  fill_balanced(points, blocks, Random(job.seed, draw_stream));
  place(points);
  posterior.keep(std::move(draws));
}

}  // namespace gdm::plugins
