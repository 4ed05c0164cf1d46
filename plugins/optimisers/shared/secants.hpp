#pragma once

#include <deque>

#include "curvature.hpp"

namespace gdm::plugins {

/// A curvature plus terms of rank one: base + terms' * diagonal(signs) * terms.
struct CorrectedCurvature {
  Curvature base;
  Eigen::MatrixXd terms;  // one column for each element of theta
  VectorXd signs;

  [[nodiscard]] VectorXd times(const VectorXd& vector) const;
};

/// The last few steps, with what each did to the gradient. They correct a curvature by the BFGS update.
class Secants {
 public:
  /// Ignores a step along which the objective does not curve upwards.
  void add(VectorXd moved, VectorXd turned);
  void clear() { pairs_.clear(); }
  [[nodiscard]] bool empty() const { return pairs_.empty(); }
  [[nodiscard]] bool have_moved(Eigen::Index i) const;
  [[nodiscard]] Secants restricted(const Subset& subset) const;

  /// How many times larger than the curvature behind `inverse` the last step found the true one.
  [[nodiscard]] double scale(const Inverse& inverse) const;
  [[nodiscard]] double scale(const Curvature& curvature) const;
  /// Solves with the corrected curvature, which starts from `scale` times the one behind `inverse`
  /// (Nocedal and Wright, Numerical Optimization, algorithm 7.4).
  [[nodiscard]] VectorXd solve(const Inverse& inverse, double scale, VectorXd vector) const;
  /// The corrected curvature itself (their procedure 7.6).
  [[nodiscard]] CorrectedCurvature correct(Curvature base) const;

 private:
  struct Pair {
    VectorXd moved;
    VectorXd turned;
    double product = 0;
  };

  std::deque<Pair> pairs_;
};

}  // namespace gdm::plugins
