#pragma once

#include "model/frame.hpp"

namespace gdm {

/// The factors that have something inside them to show for each row.
std::vector<int> revealing_factors(const Model& model);

/// What they show. A parent that a row lacks takes its likeliest level.
std::vector<ColumnPtr> reveal_rows(const Model& model, Frame frame);

}  // namespace gdm
