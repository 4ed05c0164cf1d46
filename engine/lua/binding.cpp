#include "lua/binding.hpp"

#include <fmt/format.h>

#include "data/text.hpp"
#include "dsl/suggest.hpp"

namespace gdm::lua {
namespace {

using Holder = std::shared_ptr<const void>;

constexpr const char* self_name = "the object before the colon";

/// "file:line: " of the innermost Lua code.
std::string place(lua_State* lua) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    if (frame.currentline > 0) return fmt::format("{}:{}: ", frame.short_src, frame.currentline);
  }
  return {};
}

/// Runs the function in its first upvalue. Lua's own errors are not `std::exception`s, and pass through.
int guarded(lua_State* lua) {
  std::string message;
  try {
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
  } catch (const ScriptError& error) {
    message = error.what();
  } catch (const std::bad_alloc&) {
    message = place(lua) + "out of memory; use fewer rows, columns or levels";
  } catch (const std::exception& error) {
    message = place(lua) + error.what();
  }
  lua_settop(lua, 0);
  push(lua, message);
  return lua_error(lua);
}

int add_traceback(lua_State* lua) {
  const char* message = luaL_tolstring(lua, 1, nullptr);
  if (std::string_view(message).find("\nstack traceback:") == std::string_view::npos)
    luaL_traceback(lua, lua, message, 1);
  return 1;
}

const Type& own_type(lua_State* lua) { return *static_cast<const Type*>(lua_touserdata(lua, lua_upvalueindex(2))); }

lua_CFunction find(lua_State* lua, const Entries& entries) {
  if (lua_type(lua, 2) != LUA_TSTRING) return nullptr;
  const std::string_view key = lua_tostring(lua, 2);
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return key == entry.name; });
  return found == entries.end() ? nullptr : found->function;
}

std::vector<std::string> names_of(std::initializer_list<const Entries*> lists) {
  std::vector<std::string> names;
  for (const Entries* entries : lists) {
    for (const Entry& entry : *entries) names.emplace_back(entry.name);
  }
  return names;
}

int get_field(lua_State* lua) {
  const Type& type = own_type(lua);
  if (const lua_CFunction getter = find(lua, type.getters)) return getter(lua);
  lua_pushvalue(lua, 2);
  if (lua_rawget(lua, lua_upvalueindex(3)) != LUA_TNIL) return 1;
  if (type.get_other != nullptr && type.get_other(lua) != 0) return 1;
  const std::string key = luaL_tolstring(lua, 2, nullptr);
  throw Error(fmt::format("a {} has no {}; {}", type.name, quote(key),
                          dsl::suggest(key, names_of({&type.getters, &type.methods}), "fields and methods")));
}

int set_field(lua_State* lua) {
  const Type& type = own_type(lua);
  if (const lua_CFunction setter = find(lua, type.setters)) return setter(lua);
  if (type.set_other != nullptr) return type.set_other(lua);
  const std::string key = luaL_tolstring(lua, 2, nullptr);
  throw Error(fmt::format(
      "{} of a {} cannot be set; {}", quote(key), type.name,
      type.setters.empty() ? "it never changes" : "only these can: " + dsl::list_names(names_of({&type.setters}))));
}

/// A finaliser of the script's own can bring an object back, so it is left empty rather than destroyed.
int collect(lua_State* lua) {
  static_cast<Holder*>(lua_touserdata(lua, 1))->reset();
  return 0;
}

void push_metatable(lua_State* lua, const Type& type) {
  if (luaL_newmetatable(lua, type.name) == 0) return;
  add_functions(lua, type.operators);
  for (const auto& [name, function] : {Entry{"__index", get_field}, Entry{"__newindex", set_field}}) {
    lua_pushcfunction(lua, function);
    lua_pushlightuserdata(lua, const_cast<Type*>(&type));
    lua_newtable(lua);
    add_functions(lua, type.methods);
    lua_pushcclosure(lua, guarded, 3);
    lua_setfield(lua, -2, name);
  }
  lua_pushcfunction(lua, collect);
  lua_setfield(lua, -2, "__gc");
  lua_pushstring(lua, type.name);
  lua_setfield(lua, -2, "__metatable");
}

}  // namespace

Context*& context(lua_State* lua) { return *static_cast<Context**>(lua_getextraspace(lua)); }

void call(lua_State* lua, int arguments) {
  const int handler = lua_gettop(lua) - arguments;
  lua_pushcfunction(lua, add_traceback);
  lua_insert(lua, handler);
  if (lua_pcall(lua, arguments, 1, handler) != LUA_OK)
    throw ScriptError(lua_isstring(lua, -1) != 0 ? lua_tostring(lua, -1) : "the script failed");
  lua_remove(lua, handler);
}

void add_functions(lua_State* lua, const Entries& functions) {
  for (const auto& [name, function] : functions) {
    lua_pushcfunction(lua, function);
    lua_pushcclosure(lua, guarded, 1);
    lua_setfield(lua, -2, name);
  }
}

void push_closure(lua_State* lua, lua_CFunction function) {
  lua_pushcfunction(lua, function);
  lua_insert(lua, -2);
  lua_pushcclosure(lua, guarded, 2);
}

void push_object(lua_State* lua, const Type& type, Holder object, std::size_t bytes) {
  luaL_checkstack(lua, 8, nullptr);
  auto* holder = new (lua_newuserdatauv(lua, sizeof(Holder), 1)) Holder();
  push_metatable(lua, type);
  lua_setmetatable(lua, -2);
  *holder = std::move(object);
  if (bytes >= 1024) lua_gc(lua, LUA_GCSTEP, static_cast<int>(std::min<std::size_t>(bytes / 1024, 1 << 20)));
}

int push(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.data(), text.size());
  return 1;
}

int push(lua_State* lua, std::optional<double> number) {
  number ? lua_pushnumber(lua, *number) : lua_pushnil(lua);
  return 1;
}

int push_whole(lua_State* lua, std::int64_t number) {
  lua_pushinteger(lua, number);
  return 1;
}

int push(lua_State* lua, const NamedValues& values) {
  lua_createtable(lua, 0, static_cast<int>(values.size()));
  for (const auto& [name, value] : values) {
    lua_pushnumber(lua, value);
    lua_setfield(lua, -2, name.c_str());
  }
  return 1;
}

void Value::refuse(std::string_view expected) const {
  std::string found = type() == LUA_TNONE    ? "nothing"
                      : type() == LUA_TTABLE ? "a Lua table"
                                             : luaL_typename(lua, index);
  if (type() == LUA_TNUMBER || type() == LUA_TBOOLEAN) {
    found = luaL_tolstring(lua, index, nullptr);
  } else if (type() == LUA_TSTRING) {
    found = "the string " + quote(lua_tostring(lua, index));
  } else if (type() == LUA_TUSERDATA && luaL_getmetafield(lua, index, "__name") == LUA_TSTRING) {
    found = fmt::format("a {}", lua_tostring(lua, -1));
  }
  throw Error(fmt::format("{} must be {}, not {}{}", what_, expected, found,
                          std::string_view(what_) == self_name ? "; call a method with a colon, not a point" : ""));
}

std::string Value::text() const {
  if (type() != LUA_TSTRING) refuse("a string");
  std::size_t size = 0;
  const char* bytes = lua_tolstring(lua, index, &size);
  return {bytes, size};
}

double Value::number() const {
  if (type() != LUA_TNUMBER) refuse("a number");
  return lua_tonumber(lua, index);
}

std::int64_t Value::whole(std::int64_t lowest, std::int64_t highest) const {
  int is_whole = 0;
  const std::int64_t value = type() == LUA_TNUMBER ? lua_tointegerx(lua, index, &is_whole) : 0;
  if (is_whole != 0 && value >= lowest && value <= highest) return value;
  refuse(highest == INT64_MAX ? fmt::format("a whole number of {} or more", lowest)
                              : fmt::format("a whole number from {} to {}", lowest, highest));
}

bool Value::boolean() const {
  if (type() != LUA_TBOOLEAN) refuse("true or false");
  return lua_toboolean(lua, index) != 0;
}

std::vector<std::string> Value::texts() const {
  if (type() == LUA_TSTRING) return {text()};
  if (type() != LUA_TTABLE) refuse("a string or a list of strings");
  std::vector<std::string> all(lua_rawlen(lua, index));
  const std::string item = fmt::format("each of {}", what_);
  for_each([&](const Value& key, const Value& value) {
    if (lua_isinteger(lua, key.index) == 0) refuse("a string or a list of strings");
    all[key.whole(1, std::ssize(all)) - 1] = Value(lua, value.index, item.c_str()).text();
  });
  return all;
}

NamedValues Value::named_numbers() const {
  NamedValues values;
  for_each([&](const Value& key, const Value& value) {
    const std::string name = key.text();
    values[name] = Value(lua, value.index, quote(name).c_str()).number();
  });
  return values;
}

void Value::for_each(const std::function<void(const Value&, const Value&)>& visit) const {
  if (type() != LUA_TTABLE) refuse("a Lua table");
  luaL_checkstack(lua, LUA_MINSTACK, nullptr);
  const std::string key_name = fmt::format("a key of {}", what_);
  const int key = lua_gettop(lua) + 1;
  for (lua_pushnil(lua); lua_next(lua, index) != 0; lua_settop(lua, key))
    visit({lua, key, key_name.c_str()}, {lua, key + 1, what_});
}

const Holder& Value::held(const Type& type) const {
  const auto* holder = static_cast<const Holder*>(luaL_testudata(lua, index, type.name));
  if (holder == nullptr) refuse(fmt::format("a {}", type.name));
  if (!*holder) throw Error(fmt::format("this {} has been collected", type.name));
  return *holder;
}

Value self(lua_State* lua) { return {lua, 1, self_name}; }

Settings::Settings(lua_State* lua, int index, const std::vector<std::string>& known)
    : table_(lua, index, "the options"), present_(table_) {
  if (!present_) return;
  table_.for_each([&](const Value& key, const Value&) {
    const std::string name = key.text();
    if (std::ranges::find(known, name) == known.end())
      throw Error(fmt::format("there is no option {}; {}", quote(name), dsl::suggest(name, known, "options")));
  });
}

Value Settings::operator[](const char* key) const {
  lua_State* lua = table_.lua;
  luaL_checkstack(lua, LUA_MINSTACK, nullptr);
  lua_pushstring(lua, key);
  const char* what = lua_pushfstring(lua, "the option '%s'", key);
  lua_insert(lua, -2);
  present_ ? (void)lua_rawget(lua, table_.index) : lua_pushnil(lua);
  return {lua, -1, what};
}

std::uint64_t Settings::seed() const {
  const Value value = (*this)["seed"];
  return value ? value.whole() : context(table_.lua)->seed;
}

std::string Settings::text(const char* key) const {
  const Value value = (*this)[key];
  return value ? value.text() : "";
}

std::vector<std::string> Settings::texts(const char* key) const {
  const Value value = (*this)[key];
  return value ? value.texts() : std::vector<std::string>();
}

bool Settings::flag(const char* key) const {
  const Value value = (*this)[key];
  return value && value.boolean();
}

}  // namespace gdm::lua
