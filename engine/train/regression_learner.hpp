#pragma once

#include "train/learner.hpp"

namespace gdm {

/// Learns a predictor's weights: the density's derivatives pass through the link to the predictor.
class RegressionLearner final : public Learner {
 public:
  /// The standard deviation of the prior that gives an estimate to weights that have none.
  static constexpr double repair_sd = 2.5;

  /// With `separated`, weights without a prior get that one.
  RegressionLearner(const Model& model, const Frame& frame, int index, bool separated, std::set<Finding>& findings);

  [[nodiscard]] std::vector<int> blocks(Order order) const override { return predictor_->blocks(order); }
  void set(std::span<const double> at) override;
  [[nodiscard]] std::unique_ptr<LossSums> sums(Order order) const override;
  void add_penalty(Order order, EvaluationPart out) const override;
  void commit(Factor& into) const override { into.state = predictor_->state(); }

  [[nodiscard]] const std::vector<Weight>& weights() const { return predictor_->weights(); }
  /// Whether it has weights that nothing keeps finite if the rows are separable.
  [[nodiscard]] bool may_diverge() const;
  /// The levels of the response that no row has; their intercepts get the repairing prior.
  [[nodiscard]] const std::vector<std::string>& absent_levels() const { return absent_levels_; }

 private:
  class Sums;

  const RegressionSpec& spec_;
  const Response& response_;
  int width_;
  bool separated_;
  std::vector<std::string> absent_levels_;
  std::unique_ptr<Trainable> predictor_;
  std::vector<double> at_;
};

}  // namespace gdm
