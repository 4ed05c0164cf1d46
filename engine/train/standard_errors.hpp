#pragma once

#include "train/gradient_objective.hpp"
#include "train/regression_learner.hpp"

namespace gdm {

/// Whether a regression's curvature is worth its cost, and means anything.
bool has_standard_errors(const Model& model, const GradientObjective& objective, const RegressionLearner& learner);

/// Sets a fitted regression's standard errors and intervals from what `objective.examine` gave.
void set_standard_errors(Model& model, GradientObjective& objective, const RegressionLearner& learner,
                         const Evaluation& examined, const std::vector<Residuals>& residuals);

}  // namespace gdm
