#pragma once

#include <Eigen/Core>
#include <gdm/random.hpp>

#include "model/frame.hpp"

namespace gdm {

/// k-means over standardised numbers and categories, with gaps left out of each distance. It is seeded by greedy
/// k-means++ (Arthur and Vassilvitskii 2007) on a sample, and its clusters are in the order of their first number.
class Clusters {
 public:
  struct Recipe {
    int clusters = 2;
    int candidates = 1;  // tried for each seed
    int rounds = 0;      // of Lloyd's algorithm
  };

  /// `sample` is not empty.
  Clusters(const Frame& frame, const std::vector<int>& variables, const std::vector<std::int64_t>& sample,
           Recipe recipe, Random& random);

  /// `scratch` spares an allocation for each row.
  [[nodiscard]] int nearest(std::int64_t row, Eigen::ArrayXd& scratch) const;

 private:
  /// A number, with one coordinate; or a category, with one for each level.
  struct Axis {
    const Column* column;
    Eigen::Index first;
    double centre = 0;
    double scale = 1;
  };

  void distances(std::int64_t row, const Eigen::ArrayXXd& centres, Eigen::ArrayXd& out) const;
  void add_row(std::int64_t row, Eigen::Index cluster, Eigen::ArrayXXd& sums, Eigen::ArrayXXd& weights) const;
  [[nodiscard]] Eigen::ArrayXXd centre_at(std::int64_t row) const;
  void seed(const std::vector<std::int64_t>& sample, Recipe recipe, Random& random);

  const Frame* frame_;
  std::vector<Axis> axes_;
  Eigen::Index width_ = 0;
  Eigen::ArrayXXd centres_;  // a row for each cluster
};

}  // namespace gdm
