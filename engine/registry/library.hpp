#pragma once

#include <filesystem>
#include <gdm/manifest.hpp>

namespace gdm {

/// Loads a shared library for good. Null if it has no `GDM_PLUGIN`. Throws if it is corrupt or does not suit this gdm.
const Manifest* open_library(const std::filesystem::path& path);

}  // namespace gdm
