#pragma once

// Sets a model's numbers by the names that `ParameterRow::name` gives them.

#include "train/hooks.hpp"
#include "train/trainer.hpp"

namespace gdm {

/// Every method throws `Error` for values that the model cannot take, and then changes nothing.
class ParameterChange {
 public:
  /// `model` is the one as it stands.
  ParameterChange(Model model, NamedValues values);

  /// `model` and `frame` are the trainer's own.
  void apply(Trainer& trainer, const Model& model, const Frame& frame) const;
  void apply(GradientObjective& objective, std::span<double> theta) const;

 private:
  /// `changes` are by unknown.
  void change(int index, const std::map<std::size_t, double>& changes);
  [[nodiscard]] TermEdit term_edit() const;
  /// The complaint about the first value that `result` does not have; empty if it has them all.
  [[nodiscard]] std::string refusal(const Model& result) const;

  Model wanted_;  // but for the predictors' terms, which only a learner can turn into a state
  NamedValues values_;
  std::map<std::tuple<int, int, int>, std::vector<Term>> terms_;  // by factor, predictor and level
};

}  // namespace gdm
