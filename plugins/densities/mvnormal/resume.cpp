// The statistics of a multivariate normal as they go into the fitted file, for `fit --update`.

#include "statistics.hpp"

namespace gdm::plugins {

State GaussianStatistics::save() {
  settle_products();
  if (had_gaps_ || layout_.options.word("shrinkage") == "auto" || used_.size() < layout_.columns.size()) return {};
  const Eigen::Index size = std::ssize(used_);
  State state;
  std::vector<double>& means = state["means"];
  for (const Centroid& centroid : centroids_) {
    state["weights"].push_back(centroid.weight);
    for (Eigen::Index j = 0; j < size; ++j) means.push_back(centroid.weight > 0 ? centroid.mean[j] : 0);
  }
  std::vector<double>& triangles = state["scatters"];
  for (Scatter& scatter : scatters_) {
    const Eigen::MatrixXd& sum = scatter.sum();
    for (Eigen::Index j = 0; j < size; ++j) triangles.insert(triangles.end(), &sum(0, j), &sum(j, j) + 1);
  }
  return state;
}

void GaussianStatistics::resume(const State& saved, const Renumbering& renumbering) {
  const Eigen::Index columns = std::ssize(layout_.columns);
  const std::size_t levels = renumbering.levels.size();
  const std::size_t scatters = values_[1].role == Role::learned ? levels : 1;
  const std::vector<double>& weights = array_of(saved, "weights", levels);
  const std::vector<double>& means = array_of(saved, "means", levels * columns);
  const std::vector<double>& triangles = array_of(saved, "scatters", scatters * triangle_size(columns));
  for (std::size_t earlier = 0; earlier < levels; ++earlier) {
    const int level = renumbering.levels[earlier];
    if (level < 0 || level >= layout_.levels || !contains(nonnegative, weights[earlier])) {
      throw Error("the saved 'weights' do not suit this model");
    }
    Scatter& scatter = scatters_[scatter_of(level)];
    const Eigen::Map<const Eigen::VectorXd> mean(means.data() + earlier * columns, columns);
    scatter.join(centroids_[level], {.weight = weights[earlier], .mean = mean(used_)});
    if (earlier >= scatters) continue;
    const double* triangle = triangles.data() + earlier * triangle_size(columns);
    Eigen::MatrixXd& sum = scatter.sum();
    for (Eigen::Index j = 0; j < std::ssize(used_); ++j) {
      for (Eigen::Index k = 0; k <= j; ++k) sum(j, k) = sum(k, j) += triangle[triangle_index(used_[j], used_[k])];
    }
  }
}

}  // namespace gdm::plugins
