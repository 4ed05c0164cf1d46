#pragma once

#include "train/learner.hpp"

namespace gdm {

/// Learns a density's scalar parameters where it has no closed form for them. Theta holds the shared parameters, then
/// those of each level, as steps from the start.
std::unique_ptr<Learner> make_parameter_learner(int index, const Factor& factor, const Values& start,
                                                const Estimate& estimate);

}  // namespace gdm
