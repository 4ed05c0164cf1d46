#pragma once

#include "train/gradient_objective.hpp"

namespace gdm {

/// Puts the draws that a method left with the objective into the model, with their means, intervals and diagnostics.
/// `factors` are those of the objective's learners.
void adopt_draws(Model& model, const GradientObjective& objective, const std::vector<int>& factors, std::uint64_t seed,
                 Reporter& reporter);

/// The worst of each diagnostic over all of a model's numbers, for a posterior from chains.
struct ChainSummary {
  double r_hat = 0;
  double ess_bulk = infinity;
  double ess_tail = infinity;
  std::int64_t numbers = 0;
  std::string worst;  // the number with that R-hat
};
ChainSummary summarise_chains(const Model& model);

/// In plain words, all that is wrong with a model's posterior.
std::vector<std::string> posterior_warnings(const Model& model);

}  // namespace gdm
