#pragma once

// The wording of what a fit found in its rows.

#include "model/frame.hpp"

namespace gdm {

/// `findings` are by factor. Findings of one kind make one note.
void note_findings(const Model& model, const std::vector<std::set<Finding>>& findings, Reporter& reporter);

/// Says so if the fit did not converge.
void note_termination(const FitRecord& record, Reporter& reporter);

}  // namespace gdm
