#pragma once

// The conformance battery: what `gdm plugin test` runs.

#include "api/engine.hpp"
#include "kit/verdict.hpp"

namespace gdm::kit {

/// The checks that suit the kind and the abilities of one of the engine's plugins.
Verdicts test_plugin(const Engine& engine, const Registry::Entry& entry);

/// Tests the plugins of a library, or of all those under a folder, and passes the report to `print` as it grows.
/// `folders` hold other plugins that they may need. Throws `Error` at the end if any failed, or if there is none.
void test_plugins(const std::filesystem::path& path, std::vector<std::filesystem::path> folders,
                  const std::function<void(const std::string&)>& print);

}  // namespace gdm::kit
