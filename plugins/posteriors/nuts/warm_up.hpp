#pragma once

#include "ensemble.hpp"

namespace gdm::plugins {

/// What the model wrote. What it leaves out is chosen by how near to a Gaussian the posterior turns out to be.
struct WarmUpRequest {
  std::optional<int> length;     // transitions of each chain
  std::optional<double> target;  // mean acceptance
};

/// Brings the chains to the bulk of the posterior and adapts their metric. Returns the step size for all of them.
double warm_up(Ensemble& ensemble, const WarmUpRequest& request);

}  // namespace gdm::plugins
