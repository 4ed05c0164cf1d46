#pragma once

#include "survey.hpp"

namespace gdm::plugins {

/// Theta holds the learned weights of each output in turn, scaled so that a step of 1 moves a typical output by 1.
class LinearTrainable final : public Trainable {
 public:
  LinearTrainable(const PredictorLayout& layout, Survey survey);

  [[nodiscard]] const std::vector<Weight>& weights() const override { return meanings_; }
  [[nodiscard]] std::vector<int> blocks(Order order) const override;
  void set(std::span<const double> theta) override;
  [[nodiscard]] std::unique_ptr<Tape> tape(Order order) const override;
  [[nodiscard]] State state() const override;

 private:
  class LinearTape;
  struct Place {
    int feature;
    int output;
  };

  /// The features whose products with each other the curvature holds.
  [[nodiscard]] int gram_width(Order order) const;
  void give_unseen_levels_their_weights(std::vector<double>& weights) const;

  Survey survey_;
  int outputs_;
  int first_output_ = 0;  // 1 if the first is the baseline of the others
  bool floating_intercepts_ = false;
  std::optional<double> prior_mode_;
  std::vector<Place> places_;
  std::vector<Weight> meanings_;
};

}  // namespace gdm::plugins
