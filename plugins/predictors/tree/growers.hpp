#pragma once

#include <gdm/growing.hpp>

namespace gdm::plugins {

inline int depth_of(const Options& options) { return static_cast<int>(options.number("depth", 4)); }
/// One for each level, and the rest bring the leaves to their maximum.
inline int rounds_of(const Options& options) { return depth_of(options) + 100; }

/// Its state is a `Forest` of at most one tree, and "logits": whether the outputs are known to be those of classes.
std::unique_ptr<Grower> tree_grower(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop);

}  // namespace gdm::plugins
