#pragma once

// The wording of what a fit found in its rows.

#include "train/regression_learner.hpp"

namespace gdm {

/// `findings` are by factor. Findings of one kind make one note.
void note_findings(const Model& model, const std::vector<std::set<Finding>>& findings, Reporter& reporter);

/// Says so if the fit did not converge.
void note_termination(const FitRecord& record, bool by_method, Reporter& reporter);

/// For a response that lacks a level, and for weights that `find_separation` found.
void note_absent_levels(const Model& model, const Factor& factor, const RegressionLearner& learner, Reporter& reporter);
void note_separation(const Model& model, const Frame& frame, const RegressionLearner& learner,
                     const std::vector<std::size_t>& diverging, Reporter& reporter);

}  // namespace gdm
