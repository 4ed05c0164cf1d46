#pragma once

#include <gdm/optimiser.hpp>
#include <gdm/predictor.hpp>
#include <optional>

namespace gdm {

/// Whether a regression of levels or counts that an optimiser has finished has no finite estimate; if so, the weights
/// that diverge. `known` is its Hessian there, if that has been taken.
///
/// Near a true minimum, Newton's step shrinks with the gain that it promises. Under separation the loss falls like
/// exp(-margin), so each step adds about 1 to the margin however little there is to gain.
std::optional<std::vector<std::size_t>> find_separation(Smooth& objective, const std::vector<Weight>& weights,
                                                        const Evaluation* known);

}  // namespace gdm
