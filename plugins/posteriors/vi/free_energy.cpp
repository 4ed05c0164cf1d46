#include "free_energy.hpp"

namespace gdm::plugins {
namespace {

/// Enough to balance the largest block twice over, and more where they are cheap.
Index sample_size(const Job& job, const BlockMatrix& pattern) {
  const Index side = std::ranges::max(pattern.blocks, {}, &BlockMatrix::Block::side).side;
  const double affordable = 1e8 / (static_cast<double>(job.rows + side) * job.parameters);
  return 2 * std::max(2 * side, static_cast<Index>(std::clamp(affordable, 32.0, 500.0)));
}

/// Calls `visit(block, row, column, coordinate)` for each free element of T.
template <class Visit>
void for_each_element(const BlockMatrix& pattern, Visit visit) {
  Index coordinate = pattern.size;
  for (const auto& block : pattern.blocks) {
    for (Index column = 0; column < block.side; ++column) {
      for (Index row = column; row < block.side; ++row) visit(block, row, column, coordinate++);
    }
  }
}

}  // namespace

FreeEnergy::FreeEnergy(Sampled& posterior, Spread first, bool correlated)
    : posterior_(posterior),
      mode_(vector_of(posterior.theta())),
      first_(std::move(first)),
      shape_(correlated ? first_ : first_.conditional()),
      sample_(mode_.size(), sample_size(posterior.job(), first_.factor())),
      coordinates_(mode_.size() + (pattern().values.size() + mode_.size()) / 2) {
  fill_balanced(sample_, first_.factor().blocks, Random(posterior.job().seed, objective_stream));
  narrow_until_finite();
}

void FreeEnergy::narrow_until_finite() {
  for (int attempt = 0; attempt < 20; ++attempt) {
    Evaluation evaluation;
    evaluate(coordinates_, Order::value, 1, evaluation);
    if (std::isfinite(evaluation.value)) return;
    for_each_element(pattern(), [&](const auto& /*block*/, Index row, Index column, Index coordinate) {
      if (row == column) coordinates_[coordinate] -= 1;
    });
  }
  throw Error(
      "`fit vi()` found no Gaussian that stays within the values that the data and the priors allow: use `fit nuts()`");
}

Job FreeEnergy::job() const { return {.rows = 1, .parameters = std::ssize(coordinates_), .largest_block = 1}; }

std::vector<int> FreeEnergy::blocks(Order /*order*/) const {
  std::vector<int> sides(coordinates_.size(), 1);
  return sides;
}

FreeEnergy::Gaussian FreeEnergy::unpack(std::span<const double> coordinates) const {
  Gaussian gaussian{.mean = vector_of(coordinates.first(mode_.size())), .triangle = pattern().zeroed()};
  first_.stretch(gaussian.mean);
  gaussian.mean += mode_;
  for_each_element(pattern(), [&](const auto& block, Index row, Index column, Index coordinate) {
    gaussian.triangle[block](row, column) = row == column ? std::exp(coordinates[coordinate]) : coordinates[coordinate];
  });
  return gaussian;
}

void FreeEnergy::place(const Gaussian& gaussian, Eigen::Ref<MatrixXd> points) const {
  for (const auto& block : pattern().blocks) {
    auto rows = points.middleRows(block.at, block.side);
    rows = gaussian.triangle[block] * rows;
  }
  shape_.stretch(points);
  points.colwise() += gaussian.mean;
}

Placement FreeEnergy::placement() const {
  return [this, gaussian = unpack(coordinates_)](const Eigen::Ref<MatrixXd>& points) { place(gaussian, points); };
}

void FreeEnergy::evaluate(std::span<const double> coordinates, Order order, int /*every*/, Evaluation& out) {
  const Gaussian gaussian = unpack(coordinates);
  MatrixXd points = sample_;
  place(gaussian, points);
  VectorXd values = VectorXd::Constant(points.cols(), infinity);
  MatrixXd gradients = MatrixXd::Zero(points.rows(), points.cols());
  if (points.allFinite()) {
    posterior_.in_parallel(static_cast<int>(points.cols()), [&](int i) {
      Evaluation at_point;
      posterior_.evaluate(span_of(points.col(i)), std::min(order, Order::gradient), 1, at_point);
      values[i] = at_point.value;
      if (order != Order::value && std::isfinite(values[i])) gradients.col(i) = vector_of(at_point.gradient);
    });
  }
  out.value = values.mean() - gaussian.triangle.diagonal().array().log().sum();
  if (!std::isfinite(out.value)) out.value = infinity;
  if (order != Order::value) differentiate(gaussian, std::move(gradients), out);
}

/// The curvature is the diagonal that a Gaussian posterior would have at the minimum, were T diagonal.
void FreeEnergy::differentiate(const Gaussian& gaussian, MatrixXd gradients, Evaluation& out) const {
  gradients /= static_cast<double>(gradients.cols());
  VectorXd by_mean = gradients.rowwise().sum();
  first_.pull_back(by_mean);
  shape_.pull_back(gradients);
  BlockMatrix by_triangle = pattern();
  for (const auto& block : pattern().blocks) {
    by_triangle[block].noalias() =
        gradients.middleRows(block.at, block.side) * sample_.middleRows(block.at, block.side).transpose();
  }

  out.gradient.resize(coordinates_.size());
  out.curvature.resize(coordinates_.size());
  for_each_element(pattern(), [&](const auto& block, Index row, Index column, Index coordinate) {
    const double slope = by_triangle[block](row, column);
    const double scale = gaussian.triangle[block](row, row);
    out.gradient[coordinate] = row == column ? slope * scale - 1 : slope;
    out.curvature[coordinate] = row == column ? 2 : 1 / (scale * scale);
    out.gradient[block.at + row] = by_mean[block.at + row];
    out.curvature[block.at + row] = 1 / (scale * scale);
  });
}

void FreeEnergy::evaluate_batch(std::span<const double> coordinates, std::int64_t /*first*/, std::int64_t /*count*/,
                                Evaluation& out) {
  evaluate(coordinates, Order::gradient, 1, out);
}

}  // namespace gdm::plugins
