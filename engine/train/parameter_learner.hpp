#pragma once

#include "train/learner.hpp"

namespace gdm {

/// Learns the parameters of a factor that is no regression, from `start`. Its z holds the shared parameters, then those
/// of each level. `scales` are as in `FreeValues`. Throws `dsl::Diagnostic` if the density has no gradients.
std::unique_ptr<Learner> make_parameter_learner(const Model& model, int factor, const Values& start,
                                                std::vector<double> scales, std::vector<ExtraRow> extra_rows);

}  // namespace gdm
