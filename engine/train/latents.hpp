#pragma once

#include "model/frame.hpp"

namespace gdm {

bool has_latents(const Model& model);

/// The frame with a first guess at every latent variable, by clustering the columns below it. Different attempts
/// cluster in different ways.
Frame guess_latents(const Model& model, Frame frame, std::uint64_t seed, int attempt);

/// Names each latent's levels in the order of the mean of its first child column, unless the model tells them apart.
void order_latent_levels(Model& model, const Frame& frame);

}  // namespace gdm
