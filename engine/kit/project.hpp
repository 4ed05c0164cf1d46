#pragma once

#include "registry/registry.hpp"

namespace gdm::kit {

/// Writes the project of a new density into the new folder `parent / name`, and returns what to do next.
/// Throws `Error` for a name that is not valid or is taken.
std::string write_project(const std::string& name, const std::filesystem::path& parent, const Registry& registry);

}  // namespace gdm::kit
