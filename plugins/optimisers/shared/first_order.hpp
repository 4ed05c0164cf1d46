#pragma once

// What `gd`, `sgd` and `adam` share. Their steps can be short for many reasons, so convergence is judged apart from
// them, by the gain that Newton's step promises.

#include "problem.hpp"

namespace gdm::plugins {

class Stepper {
 public:
  enum class Outcome : std::uint8_t { done, overshot, stuck, stopped };

  virtual ~Stepper() = default;
  /// One iteration from `here`. `scales` are the inverses of the curvature's diagonal, at some earlier point; they are
  /// renewed sooner after a step that `overshot`.
  virtual Outcome step(Point& here, const VectorXd& scales) = 0;
  /// A hook has moved theta, so any momentum is void.
  virtual void forget() = 0;
};

Termination iterate(Problem& problem, Stepper& stepper);

/// The option that fixes the length of the steps.
Option rate_option(std::string summary);

}  // namespace gdm::plugins
