#pragma once

#include <gdm/optimiser.hpp>
#include <gdm/predictor.hpp>
#include <optional>

namespace gdm {

/// Whether a classifier that an optimiser has finished has no finite estimate; if so, the inputs whose weights diverge.
///
/// Near a true minimum, Newton's step shrinks with the gain that it promises. Under separation the loss falls like
/// exp(-margin), so each step adds about 1 to the margin however little there is to gain.
std::optional<std::set<int>> find_separation(Smooth& objective, const std::vector<Weight>& weights);

}  // namespace gdm
