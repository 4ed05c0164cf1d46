#pragma once

// A posterior that is kept as draws of all the parameters.

#include "model/model.hpp"

namespace gdm {

constexpr int most_posterior_draws = 100000;

/// Every array of numbers that a factor learns, by a name of its own.
std::map<std::string, std::vector<double>*> learned_arrays(Factor& factor);

/// Calls `visit` with a factor that has draws at each of the model's draws in turn, bound.
void for_each_draw(const Model& model, const Factor& factor, const std::function<void(const Factor&)>& visit);

/// The model whose answers are those of `model` averaged over its draws. The draw is one more latent category, a parent
/// of every factor that learns, so the one inference routine sums it out like any other.
Model average_over_draws(const Model& model);

}  // namespace gdm
