#include "lua/lua_hooks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <gdm/error.hpp>
#include <lua.hpp>

#include "data/input.hpp"
#include "data/text.hpp"
#include "dsl/suggest.hpp"

namespace gdm {
namespace {

int add_traceback(lua_State* lua) {
  luaL_traceback(lua, lua, luaL_tolstring(lua, 1, nullptr), 1);
  return 1;
}

class LuaHooks final : public Hooks {
 public:
  explicit LuaHooks(const std::string& path) : path_(path), lua_(luaL_newstate(), lua_close) {
    lua_State* lua = lua_.get();
    luaL_openlibs(lua);
    lua_pushcfunction(lua, add_traceback);
    std::string text = Input(path).head();
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    if (luaL_loadbufferx(lua, text.data(), text.size(), ('@' + path).c_str(), "t") != LUA_OK)
      throw Error(lua_tostring(lua, -1));
    call(0);
    if (!lua_istable(lua, hooks_slot))
      fail("a hooks file must return a table, such as: return { on_iteration = function(state) end }");
    for (lua_pushnil(lua); lua_next(lua, hooks_slot) != 0; lua_pop(lua, 1)) check_entry();
  }

  void on_start(const FitState& state) override { run("on_start", state); }
  bool on_iteration(const FitState& state) override { return run("on_iteration", state); }
  void on_finish(const FitState& state) override { run("on_finish", state); }

 private:
  static constexpr int handler_slot = 1;
  static constexpr int hooks_slot = 2;

  [[noreturn]] void fail(std::string_view cause) const { throw Error(fmt::format("{}: {}", path_, cause)); }

  /// Other keys are the script's own business, unless they look like a slip.
  void check_entry() const {
    const std::vector<std::string> names = {"on_start", "on_iteration", "on_finish"};
    lua_State* lua = lua_.get();
    const std::string key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
    if (key == "on_batch") fail("'on_batch' is not supported yet");
    if (std::ranges::find(names, key) != names.end()) {
      if (!lua_isfunction(lua, -1)) fail(fmt::format("'{}' must be a function", key));
    } else if (key.starts_with("on_") || dsl::nearest(key, names)) {
      fail(fmt::format("there is no hook {}; {}", quote(key), dsl::suggest(key, names, "hooks")));
    }
  }

  void call(int arguments) {
    if (lua_pcall(lua_.get(), arguments, 1, handler_slot) != LUA_OK) throw Error(lua_tostring(lua_.get(), -1));
  }

  /// Returns false if the hook asks to stop.
  bool run(const char* name, const FitState& state) {
    lua_State* lua = lua_.get();
    lua_settop(lua, hooks_slot);
    lua_pushstring(lua, name);
    if (lua_rawget(lua, hooks_slot) == LUA_TNIL) return true;
    lua_createtable(lua, 0, 3);
    lua_pushinteger(lua, state.iteration);
    lua_setfield(lua, -2, "iteration");
    lua_pushnumber(lua, state.objective);
    lua_setfield(lua, -2, "objective");
    lua_pushnumber(lua, state.elapsed);
    lua_setfield(lua, -2, "elapsed");
    call(1);
    if (lua_type(lua, -1) != LUA_TSTRING || std::string_view(name) != "on_iteration") return true;
    const std::string_view verdict = lua_tostring(lua, -1);
    if (verdict != "stop")
      fail(fmt::format("'{}' returned {}; return \"stop\" to end the fit, or nothing", name, quote(verdict)));
    return false;
  }

  std::string path_;
  std::unique_ptr<lua_State, decltype(&lua_close)> lua_;
};

}  // namespace

std::unique_ptr<Hooks> load_lua_hooks(const std::string& path) { return std::make_unique<LuaHooks>(path); }

}  // namespace gdm
