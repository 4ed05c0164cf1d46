#include "lua/script.hpp"

#include <fmt/format.h>

#include "data/stopwatch.hpp"
#include "lua/objects.hpp"

namespace gdm::lua {
namespace {

namespace fs = std::filesystem;

int clock(lua_State* lua) {
  static const Stopwatch watch;
  return push(lua, watch.seconds());
}

/// A library function's options, checked as gdm's own are. A default of false stands for none, and allows any type.
int complete_options(lua_State* lua) {
  const Value defaults(lua, 2, "the defaults");
  std::vector<std::string> known;
  defaults.for_each([&](const Value& key, const Value&) { known.push_back(key.text()); });
  std::ranges::sort(known);
  const Settings settings(lua, 1, known);
  lua_newtable(lua);
  const int result = lua_gettop(lua);
  for (const std::string& key : known) {
    const Value given = settings[key.c_str()];
    const int type = lua_getfield(lua, defaults.index, key.c_str());
    if (given && lua_toboolean(lua, -1) != 0 && given.type() != type)
      given.refuse(fmt::format("a {}", lua_typename(lua, type)));
    if (given) lua_pushvalue(lua, given.index);
    lua_setfield(lua, result, key.c_str());
    lua_settop(lua, result);
  }
  return 1;
}

int open_gdm(lua_State* lua) {
  lua_newtable(lua);
  for (const Entries& functions : {vector_functions(), table_functions(), model_functions()})
    add_functions(lua, functions);
  add_functions(lua, {{"clock", clock}, {"options", complete_options}});
  push(lua, missing_number);
  lua_setfield(lua, -2, "missing");
  push_whole(lua, static_cast<std::int64_t>(context(lua)->seed & INT64_MAX));
  lua_setfield(lua, -2, "seed");
  push(lua, GDM_VERSION);
  lua_setfield(lua, -2, "version");
  return 1;
}

/// The library is found from the program, so that an installation can be moved.
void extend_path(lua_State* lua, const fs::path& script) {
  const fs::path library = (fs::read_symlink("/proc/self/exe").parent_path() / GDM_LUA_LIBRARY).lexically_normal();
  lua_getglobal(lua, "package");
  lua_getfield(lua, -1, "path");
  push(lua, fmt::format("{};{};{}", (library / "?.lua").string(), (script.parent_path() / "?.lua").string(),
                        lua_tostring(lua, -1)));
  lua_setfield(lua, -3, "path");
}

void seed_random(lua_State* lua) {
  lua_getglobal(lua, "math");
  lua_getfield(lua, -1, "randomseed");
  push_whole(lua, static_cast<std::int64_t>(context(lua)->seed));
  call(lua, 1);
}

void set_arguments(lua_State* lua, const std::string& path, const std::vector<std::string>& arguments) {
  lua_newtable(lua);
  for (lua_Integer i = 0; i <= std::ssize(arguments); ++i) {
    push(lua, i == 0 ? path : arguments[i - 1]);
    lua_rawseti(lua, -2, i);
  }
  lua_setglobal(lua, "arg");
}

void load(lua_State* lua, const std::string& path) {
  std::string text = Input(path).head();
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.starts_with("#!")) text.insert(0, "--");
  if (luaL_loadbufferx(lua, text.data(), text.size(), ('@' + path).c_str(), "t") != LUA_OK)
    throw Error(lua_tostring(lua, -1));
}

}  // namespace

Script::Script(const Engine& engine, const std::string& path, const std::vector<std::string>& arguments,
               std::uint64_t seed)
    : path_(path), context_(new Context{.engine = engine, .seed = seed}), lua_(luaL_newstate(), lua_close) {
  lua_State* lua = lua_.get();
  if (lua == nullptr || lua_checkstack(lua, static_cast<int>(arguments.size()) + LUA_MINSTACK) == 0)
    throw std::bad_alloc();
  context(lua) = context_.get();
  luaL_openlibs(lua);
  luaL_requiref(lua, "gdm", open_gdm, 1);
  extend_path(lua, path);
  seed_random(lua);
  set_arguments(lua, path, arguments);
  lua_settop(lua, 0);
  load(lua, path);
  for (const std::string& argument : arguments) push(lua, argument);
  call(lua, static_cast<int>(arguments.size()));
}

Script::~Script() = default;

Hooks& Script::hooks() {
  const Value result(lua_.get(), 1, "the hooks");
  try {
    if (result.type() != LUA_TTABLE)
      throw Error("a hooks file must return a table, such as: return { on_iteration = function(state) end }");
    if (!hooks_) hooks_ = hooks_of(result);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path_, error.what()));
  }
  return *hooks_;
}

}  // namespace gdm::lua
