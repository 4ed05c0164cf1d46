#pragma once

#include "cli/invocation.hpp"

namespace gdm::cli {

/// Throws `UsageError`, `Error` or `dsl::Diagnostic`.
void run(const Invocation& invocation);

}  // namespace gdm::cli
