#pragma once

// `sgd` and `adam` for a rugged job, such as a network's. Curvatures mislead there, and a step costs about as much as a
// batch's gradient, so they read each row once in an epoch and nothing more.

#include <gdm/optimiser.hpp>

namespace gdm::plugins {

enum class Plain : std::uint8_t { sgd, adam };

Termination run_plain_epochs(Smooth& objective, Plain method, const Options& options, Monitor& monitor);

}  // namespace gdm::plugins
