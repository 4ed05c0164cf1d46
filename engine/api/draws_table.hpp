#pragma once

#include "model/model.hpp"

namespace gdm {

/// A posterior's draws: `.chain`, `.iteration` and `.draw`, then a column for each number that is learned. An exact
/// posterior is drawn from with `seed`. Throws `Error` for a point estimate.
Table draws_table(const Model& model, std::uint64_t seed);

}  // namespace gdm
