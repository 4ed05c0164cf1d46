#pragma once

#include <Eigen/Cholesky>
#include <boost/random/normal_distribution.hpp>
#include <gdm/optimiser.hpp>
#include <gdm/random.hpp>
#include <optional>

#include "block_matrix.hpp"

namespace gdm::plugins {

/// The uses of `Job::seed`. Chain number i has the stream `first_chain + i`.
enum Stream : std::uint8_t { probe_stream, objective_stream, draw_stream, check_stream, first_chain };

inline VectorXd standard_normals(Index count, Random& random) {
  boost::random::normal_distribution<double> normal;
  VectorXd numbers(count);
  for (double& number : numbers) number = normal(random);
  return numbers;
}

/// The covariance of a Gaussian, held as the Cholesky factor C of its inverse. It defines standard coordinates z, with
/// theta = centre + C^-T z, in which that Gaussian is the standard normal.
class Spread {
 public:
  /// Nothing unless `precision + ridge * I` is positive definite by more than its rounding error.
  static std::optional<Spread> from_precision(BlockMatrix precision, double ridge = 0) {
    for (const auto& block : precision.blocks) {
      auto factor = precision[block];
      factor.diagonal().array() += ridge;
      const Eigen::ArrayXd noise = 1e-13 * factor.diagonal();
      if (Eigen::LLT<Eigen::Ref<MatrixXd>>(factor).info() != Eigen::Success) return std::nullopt;
      factor.triangularView<Eigen::StrictlyUpper>().setZero();
      if (!factor.allFinite() || (factor.diagonal().array().square() <= noise).any()) return std::nullopt;
    }
    return Spread(std::move(precision));
  }

  /// Turns each column from z into theta - centre.
  template <class Columns>
  void stretch(Columns& columns) const {
    for_each_block(columns, [](const auto& factor, auto rows) {
      factor.transpose().template triangularView<Eigen::Upper>().solveInPlace(rows);
    });
  }

  /// Turns each column from a gradient by theta into one by z.
  template <class Columns>
  void pull_back(Columns& columns) const {
    for_each_block(columns, [](const auto& factor, auto rows) {
      factor.template triangularView<Eigen::Lower>().solveInPlace(rows);
    });
  }

  /// The inverse of `stretch`.
  [[nodiscard]] VectorXd standardised(VectorXd offset) const {
    for (const auto& block : factor_.blocks) {
      auto part = offset.segment(block.at, block.side);
      part = factor_[block].transpose() * part;
    }
    return offset;
  }

  /// Becomes the spread that is `inner` in the present standard coordinates.
  void compose(const Spread& inner) {
    for (const auto& block : factor_.blocks) factor_[block] = factor_[block] * inner.factor_[block];
  }

  /// The spread of each coordinate given all the others.
  [[nodiscard]] Spread conditional() const {
    VectorXd roots(factor_.size);
    for (const auto& block : factor_.blocks) roots.segment(block.at, block.side) = factor_[block].rowwise().norm();
    return Spread(BlockMatrix::from_diagonal(roots));
  }

  [[nodiscard]] const BlockMatrix& factor() const { return factor_; }

 private:
  explicit Spread(BlockMatrix factor) : factor_(std::move(factor)) {}

  template <class Columns, class Solve>
  void for_each_block(Columns& columns, Solve solve) const {
    if (factor_.values.size() == factor_.size) {
      columns.array().colwise() /= factor_.values.array();
      return;
    }
    for (const auto& block : factor_.blocks) solve(factor_[block], columns.middleRows(block.at, block.side));
  }

  BlockMatrix factor_;
};

/// The curvature at the objective's theta.
inline BlockMatrix curvature_of(Smooth& posterior, Order order) {
  Evaluation evaluation;
  posterior.evaluate(posterior.theta(), order, 1, evaluation);
  if (!std::isfinite(evaluation.value)) {
    throw Error(
        "the posterior's density is zero where the fit starts: check that the priors and the fixed parameters allow "
        "the data");
  }
  BlockMatrix curvature(posterior.blocks(order));
  curvature.values = vector_of(evaluation.curvature);
  return curvature;
}

inline double value_at(Smooth& posterior, std::span<const double> theta) {
  Evaluation evaluation;
  posterior.evaluate(theta, Order::value, 1, evaluation);
  return evaluation.value;
}

/// Whether, at most of a few draws from the spread, the objective rises about as it would for a Gaussian: by half
/// the dimension. Opposite draws cancel the slope.
inline bool is_narrow_enough(const Spread& spread, Smooth& posterior) {
  const auto centre = vector_of(posterior.theta());
  const double limit = value_at(posterior, posterior.theta()) + 2 * centre.size() + 10;
  Random random(posterior.job().seed, probe_stream);
  constexpr int probes = 7;
  int passed = 0;
  for (int probe = 0; probe < probes; ++probe) {
    VectorXd offset = standard_normals(centre.size(), random);
    spread.stretch(offset);
    const VectorXd above = centre + offset;
    const VectorXd below = centre - offset;
    passed += (value_at(posterior, span_of(above)) + value_at(posterior, span_of(below))) / 2 <= limit ? 1 : 0;
  }
  return 2 * passed > probes;
}

/// A first guess at the posterior's spread: the inverse of the Hessian, or unless `dense` of its diagonal. Where that
/// is not positive definite or far too wide, as under a prior with a kink, the least ridge that mends it is added.
inline Spread first_spread(Smooth& posterior, bool dense) {
  const BlockMatrix curvature = dense ? curvature_of(posterior, Order::hessian)
                                      : BlockMatrix::from_diagonal(curvature_of(posterior, Order::diagonal).diagonal());
  for (int rung = 0; rung < 32; ++rung) {
    std::optional<Spread> spread = Spread::from_precision(curvature, rung == 0 ? 0 : std::pow(10.0, rung - 7));
    if (spread && is_narrow_enough(*spread, posterior)) return std::move(*spread);
  }
  throw Error(
      "the posterior's mode is at the edge of the values that the data and the priors allow, so there is no room "
      "around "
      "it to start from: use priors without hard limits, such as normal or gamma");
}

/// Throws `Error` if so many draws would not fit in memory.
inline void check_room_for(std::int64_t draws, const Job& job) {
  constexpr std::int64_t most_numbers = 1'000'000'000;
  if (draws * job.parameters <= most_numbers) return;
  throw Error(std::to_string(draws) + " draws of " + std::to_string(job.parameters) +
              " parameters would take more than 8 GB: lower `draws`, to at most " +
              std::to_string(most_numbers / job.parameters) + " in all");
}

}  // namespace gdm::plugins
