#include "train/clusters.hpp"

#include <gdm/moments.hpp>
#include <numeric>

namespace gdm {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;

Clusters::Clusters(const Frame& frame, const std::vector<int>& variables, const std::vector<std::int64_t>& sample,
                   Recipe recipe, Random& random)
    : frame_(&frame) {
  for (const int id : variables) {
    Axis axis{.column = frame.columns[id].get(), .first = width_};
    Moments moments;
    for (std::size_t i = 0; i < sample.size() && axis.column->info.kind == Kind::number; ++i) {
      if (!axis.column->is_missing(sample[i]))
        moments.merge({frame.weight(sample[i]), axis.column->number(sample[i]), 0});
    }
    axis.centre = moments.mean();
    axis.scale = contains(positive, moments.variance()) ? 1 / std::sqrt(moments.variance()) : 0;
    width_ += axis.column->info.kind == Kind::number ? 1 : std::ssize(axis.column->info.levels);
    axes_.push_back(axis);
  }
  seed(sample, recipe, random);

  ArrayXd scratch;
  for (int round = 0; round < recipe.rounds; ++round) {
    ArrayXXd sums = ArrayXXd::Zero(recipe.clusters, width_);
    ArrayXXd weights = sums;
    for (const std::int64_t row : sample) add_row(row, nearest(row, scratch), sums, weights);
    const ArrayXXd moved = (weights > 0).select(sums / weights, centres_);
    if ((moved == centres_).all()) break;
    centres_ = moved;
  }
  std::vector<int> order(recipe.clusters);
  std::iota(order.begin(), order.end(), 0);
  if (width_ > 0) std::ranges::stable_sort(order, {}, [&](int cluster) { return centres_(cluster, 0); });
  centres_ = centres_(order, Eigen::all).eval();
}

void Clusters::seed(const std::vector<std::int64_t>& sample, Recipe recipe, Random& random) {
  const auto size = std::ssize(sample);
  const ArrayXd weights = ArrayXd::NullaryExpr(size, [&](Eigen::Index i) { return frame_->weight(sample[i]); });
  ArrayXd nearest_so_far = ArrayXd::Constant(size, infinity);
  centres_.resize(recipe.clusters, width_);
  ArrayXd scratch;
  for (int cluster = 0; cluster < recipe.clusters; ++cluster) {
    const ArrayXd chances = cluster == 0 ? weights : weights * (nearest_so_far + 1e-12);
    ArrayXXd candidates(cluster == 0 ? 1 : recipe.candidates, width_);
    for (auto candidate : candidates.rowwise()) {
      Eigen::Index chosen = 0;
      for (double rest = random.uniform() * chances.sum(); chosen + 1 < size && rest > chances[chosen]; ++chosen)
        rest -= chances[chosen];
      candidate = centre_at(sample[chosen]);
    }
    ArrayXXd nearest_with(candidates.rows(), size);
    for (Eigen::Index i = 0; i < size; ++i) {
      distances(sample[i], candidates, scratch);
      nearest_with.col(i) = scratch.min(nearest_so_far[i]);
    }
    Eigen::Index best = 0;
    (nearest_with.matrix() * weights.matrix()).minCoeff(&best);
    centres_.row(cluster) = candidates.row(best);
    nearest_so_far = nearest_with.row(best).transpose();
  }
}

/// A category adds the share of the cluster that has another level.
void Clusters::distances(std::int64_t row, const ArrayXXd& centres, ArrayXd& out) const {
  out.setZero(centres.rows());
  for (const Axis& axis : axes_) {
    if (axis.column->info.kind == Kind::number) {
      const double z = (axis.column->number(row) - axis.centre) * axis.scale;
      if (std::isfinite(z)) out += (centres.col(axis.first) - z).square();
    } else if (axis.column->code(row) >= 0) {
      out += 1 - centres.col(axis.first + axis.column->code(row));
    }
  }
}

void Clusters::add_row(std::int64_t row, Eigen::Index cluster, ArrayXXd& sums, ArrayXXd& weights) const {
  const double weight = frame_->weight(row);
  for (const Axis& axis : axes_) {
    if (axis.column->is_missing(row)) continue;
    if (axis.column->info.kind == Kind::number) {
      sums(cluster, axis.first) += weight * (axis.column->number(row) - axis.centre) * axis.scale;
      weights(cluster, axis.first) += weight;
    } else {
      sums(cluster, axis.first + axis.column->code(row)) += weight;
      weights.row(cluster).segment(axis.first, std::ssize(axis.column->info.levels)) += weight;
    }
  }
}

ArrayXXd Clusters::centre_at(std::int64_t row) const {
  ArrayXXd sums = ArrayXXd::Zero(1, width_);
  ArrayXXd weights = sums;
  add_row(row, 0, sums, weights);
  return (weights > 0).select(sums / weights, 0);
}

int Clusters::nearest(std::int64_t row, ArrayXd& scratch) const {
  distances(row, centres_, scratch);
  return static_cast<int>(std::min_element(scratch.begin(), scratch.end()) - scratch.begin());
}

}  // namespace gdm
