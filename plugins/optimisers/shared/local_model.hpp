#pragma once

#include "descent.hpp"
#include "problem.hpp"
#include "secants.hpp"

namespace gdm::plugins {

struct Step {
  VectorXd move;
  double slope = 0;  // the change in the objective, were its smooth part linear

  [[nodiscard]] double gain() const { return -slope / 2; }
};

/// The objective near a point: a quadratic, plus the kinks.
class LocalModel {
 public:
  /// A curvature that `is_approximate` is rescaled to match the last step.
  LocalModel(const Kinks& kinks, Solver solver, bool is_approximate);

  void set_curvature(Curvature curvature);
  [[nodiscard]] const VectorXd& diagonal() const { return diagonal_; }
  /// To the model's minimum.
  [[nodiscard]] Step step_from(const Point& here) const;
  /// The sum of what each element would gain if the others stayed, by the diagonal alone.
  [[nodiscard]] double lone_gains(const Point& here) const;
  /// Where a multiple of the step ends.
  [[nodiscard]] VectorXd end_of(const Point& here, const Step& step, double length) const;

  Secants secants;

 private:
  [[nodiscard]] VectorXd solve(const Inverse& inverse, const Secants& pairs, const VectorXd& gradient) const;
  [[nodiscard]] VectorXd lone_steps(const Point& here) const;
  [[nodiscard]] Step orthant_step(const Point& here) const;
  [[nodiscard]] VectorXd coordinate_step(const Point& here) const;

  const Kinks& kinks_;
  Solver solver_;
  bool is_approximate_;
  VectorXd diagonal_;
  Curvature curvature_;  // unless the solver is `factorised`
  Inverse inverse_;      // if it is
};

}  // namespace gdm::plugins
