#pragma once

#include "train/fit.hpp"

namespace gdm {

/// Estimates a model that has its shapes: chooses the method, runs it, and reports to the hooks and the reporter.
void run_fit(Model& model, Frame frame, const Registry& registry, const FitOptions& options, Reporter& reporter);

/// Goes only as far as choosing the method.
void check_method(Model& model, Frame frame, const Registry& registry);

}  // namespace gdm
