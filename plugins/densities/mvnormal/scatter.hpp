#pragma once

#include <Eigen/Core>
#include <gdm/block.hpp>

namespace gdm::plugins {

/// The weight and mean of some rows.
struct Centroid {
  double weight = 0;
  Eigen::VectorXd mean;
  Eigen::VectorXd rest = {};  // what rounding has left out of the mean, which matters far from 0; may be empty
};

/// A sum of squares and products about the means of one or more sets of rows.
///
/// Each batch is centred on its own mean and joined to its set by the update of Chan, Golub and LeVeque (1983), whose
/// correction is one more row. Rows wait in a buffer, so that the product runs at full speed on small groups too.
class Scatter {
 public:
  explicit Scatter(Eigen::Index size) : size_(size) {}

  /// Adds the group's rows of `columns`, which must have no gaps there, to the set `centroid`.
  void add(std::span<const double* const> columns, const Group& group, Centroid& centroid);
  void merge(Scatter& later);
  /// Joins two sets whose squares are both in this sum.
  void join(Centroid& into, const Centroid& from);
  /// The sum, which is symmetric.
  Eigen::MatrixXd& sum();

 private:
  void make_room(int rows);
  void flush();
  Panel waiting() { return {.data = waiting_.data(), .stride = waiting_.rows()}; }

  Eigen::Index size_;
  Eigen::MatrixXd sum_;      // its upper triangle; made on first use
  Eigen::MatrixXd waiting_;  // a few groups' worth of rows, so that many small levels stay in the cache together
  int filled_ = 0;
  Centroid batch_;
  Eigen::VectorXd step_;
};

}  // namespace gdm::plugins
