#pragma once

#include <gdm/growing.hpp>

namespace gdm::plugins {

/// Adds one of XGBoost's trees to each output in each round. Its state is a `Forest`.
std::unique_ptr<Grower> booster(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop);

}  // namespace gdm::plugins
