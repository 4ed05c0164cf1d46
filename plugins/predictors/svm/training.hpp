#pragma once

#include <gdm/growing.hpp>

namespace gdm::plugins {

/// The state of a calibrated machine: an `Encoding`, a `Solution`, "gamma", "slopes" and "rows".
State train_machine(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop);

}  // namespace gdm::plugins
