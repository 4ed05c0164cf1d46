#pragma once

#include <memory>
#include <string>

#include "train/hooks.hpp"

namespace gdm {

/// Runs a Lua file that returns a table of hooks. Throws `Error`, with the file, line and traceback, as do the hooks.
std::unique_ptr<Hooks> load_lua_hooks(const std::string& path);

}  // namespace gdm
