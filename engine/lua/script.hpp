#pragma once

#include "api/engine.hpp"

struct lua_State;

namespace gdm::lua {

struct Context;

/// A Lua state with the table `gdm`, and with gdm's library and the file's own folder on the path of `require`.
/// Everything throws `Error` with the file, the line and a traceback, as do the hooks.
class Script {
 public:
  /// Runs the file. `engine` must outlive the script.
  Script(const Engine& engine, const std::string& path, const std::vector<std::string>& arguments, std::uint64_t seed);
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script();

  /// The hooks that the file returned.
  Hooks& hooks();

 private:
  std::string path_;
  std::unique_ptr<Context> context_;
  std::unique_ptr<lua_State, void (*)(lua_State*)> lua_;
  std::unique_ptr<Hooks> hooks_;
};

}  // namespace gdm::lua
