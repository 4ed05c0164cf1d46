#pragma once

// A factor whose estimate needs an optimiser, as a part of the objective.

#include "model/frame.hpp"

namespace gdm {

/// A learner's part of an `Evaluation`.
struct EvaluationPart {
  double& value;
  std::span<double> gradient;
  std::span<double> curvature;
};

/// Sums the loss, which is minus the log-density, and its derivatives over a range of rows.
class LossSums {
 public:
  virtual ~LossSums() = default;
  virtual void add(const Block& block, Groups groups) = 0;
  virtual void merge(LossSums& later) = 0;
  /// Adds to the value, and writes the derivatives over zeros.
  virtual void collect(EvaluationPart out) = 0;
};

class Learner {
 public:
  explicit Learner(int factor_index) : factor(factor_index) {}
  virtual ~Learner() = default;

  /// As in `Smooth::blocks`.
  [[nodiscard]] virtual std::vector<int> blocks(Order order) const = 0;
  /// Makes `at` the point for the three methods below.
  virtual void set(std::span<const double> at) = 0;
  [[nodiscard]] virtual std::unique_ptr<LossSums> sums(Order order) const = 0;
  /// Adds the part of the loss that does not come from rows.
  virtual void add_penalty(Order order, EvaluationPart out) const = 0;
  /// Writes the parameters into the factor.
  virtual void commit(Factor& into) const = 0;

  int factor;
  std::vector<double> theta;
};

}  // namespace gdm
