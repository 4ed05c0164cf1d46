#pragma once

#include "survey.hpp"

namespace gdm::plugins {

/// Theta holds the learned weights of each output in turn, scaled so that a step of 1 moves a typical output by 1.
class LinearTrainable final : public Trainable {
 public:
  LinearTrainable(const PredictorLayout& layout, Survey survey);

  [[nodiscard]] const std::vector<Weight>& weights() const override { return meanings_; }
  [[nodiscard]] bool is_linear() const override { return true; }
  [[nodiscard]] std::vector<int> blocks(Order order) const override;
  [[nodiscard]] std::unique_ptr<Tape> tape(std::span<const double> theta, Order order) const override;
  [[nodiscard]] State state(std::span<const double> theta, const Completion& completion) const override;
  [[nodiscard]] std::vector<double> dropped_intercepts(std::span<const double> theta) const override;
  [[nodiscard]] std::vector<double> theta_for(const std::vector<Term>& terms) const override;

 private:
  class LinearTape;
  struct Place {
    int feature;
    int output;
  };

  /// The features whose products with each other the curvature holds.
  [[nodiscard]] int gram_width(Order order) const;
  /// By feature and output: of the design's basis, and of its plain features.
  [[nodiscard]] std::vector<double> training_weights(std::span<const double> theta) const;
  [[nodiscard]] std::vector<double> plain_weights(std::span<const double> theta) const;
  void give_unseen_levels_their_weights(std::vector<double>& weights, const Completion& completion) const;

  std::vector<ColumnInfo> inputs_;
  Survey survey_;
  int outputs_;
  int first_output_ = 0;  // 1 if the first is the baseline of the others
  bool floating_intercepts_ = false;
  bool has_prior_;
  bool moves_intercept_;
  std::vector<Place> places_;
  std::vector<Weight> meanings_;
};

}  // namespace gdm::plugins
