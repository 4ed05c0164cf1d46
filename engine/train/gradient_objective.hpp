#pragma once

#include "infer/inference.hpp"
#include "train/learner.hpp"

namespace gdm {

/// Minus the log-posterior of the factors that need an optimiser. The model stays as it is meanwhile, so under EM
/// this is the objective of one maximising step.
class GradientObjective final : public Smooth {
 public:
  /// `goal` says how rows reach the factors: by their observed parents, or with their posteriors.
  GradientObjective(const Model& model, const Frame& frame, std::vector<Learner*> learners, Question::Goal goal);

  [[nodiscard]] Job job() const override;
  std::span<double> theta() override { return theta_; }
  [[nodiscard]] std::vector<int> blocks(Order order) const override;
  void evaluate(std::span<const double> theta, Order order, int every, Evaluation& out) override;
  [[nodiscard]] double row_weight() const override { return row_weight_; }

  /// Hands theta back to the learners.
  void settle();

 private:
  const Model& model_;
  const Frame& frame_;
  std::vector<Learner*> learners_;
  Question question_;
  std::vector<double> theta_;
  double row_weight_;
};

/// The sum of the rows' weights.
double total_weight(const Frame& frame);

}  // namespace gdm
