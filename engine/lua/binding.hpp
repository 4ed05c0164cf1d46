#pragma once

// What every part of the binding uses. Its functions throw C++ exceptions, which become Lua errors with the script's
// file and line. Lua is built as C++, so its own errors unwind destructors too.

#include <lua.hpp>

#include "api/engine.hpp"

namespace gdm::lua {

/// What a script was started with.
struct Context {
  const Engine& engine;
  std::uint64_t seed;
};
Context*& context(lua_State* lua);

/// An error of Lua code that the engine has called. It has its place and its traceback already.
class ScriptError : public Error {
 public:
  using Error::Error;
};

/// Calls the function below the arguments, and leaves one result in their place. Throws `ScriptError`.
void call(lua_State* lua, int arguments);

struct Entry {
  const char* name;
  lua_CFunction function;
};
using Entries = std::vector<Entry>;

/// Adds functions to the table on top of the stack.
void add_functions(lua_State* lua, const Entries& functions);
/// Pushes a function that finds the value on top of the stack, which it takes, at `lua_upvalueindex(2)`.
void push_closure(lua_State* lua, lua_CFunction function);

/// A kind of object. Its functions find the object at 1; those of fields the key at 2, and a new value at 3.
struct Type {
  const char* name;
  Entries methods = {};
  Entries getters = {};
  Entries setters = {};
  Entries operators = {};
  /// For any other key. The first returns 0 if there is no such field.
  lua_CFunction get_other = nullptr;
  lua_CFunction set_other = nullptr;
};

/// `bytes` is roughly what the object holds, so that the collector keeps pace.
void push_object(lua_State* lua, const Type& type, std::shared_ptr<const void> object, std::size_t bytes = 0);

int push(lua_State* lua, std::string_view text);
int push(lua_State* lua, std::optional<double> number);
int push_whole(lua_State* lua, std::int64_t number);
int push(lua_State* lua, const NamedValues& values);

/// A value on the stack. Each conversion throws `Error` unless it is of that kind.
class Value {
 public:
  /// `what` names it in messages.
  Value(lua_State* state, int place, const char* what) : lua(state), index(lua_absindex(state, place)), what_(what) {}

  [[nodiscard]] int type() const { return lua_type(lua, index); }
  explicit operator bool() const { return type() > LUA_TNIL; }

  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t whole(std::int64_t lowest = 0, std::int64_t highest = INT64_MAX) const;
  [[nodiscard]] bool boolean() const;
  /// A list of texts, or one alone.
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] NamedValues named_numbers() const;
  /// Calls `visit` with each key and value of a table.
  void for_each(const std::function<void(const Value& key, const Value& value)>& visit) const;

  [[nodiscard]] bool is(const Type& type) const { return luaL_testudata(lua, index, type.name) != nullptr; }
  template <class T>
  [[nodiscard]] std::shared_ptr<T> object(const Type& type) const {
    return std::static_pointer_cast<T>(std::const_pointer_cast<void>(held(type)));
  }

  [[noreturn]] void refuse(std::string_view expected) const;

  lua_State* lua;
  int index;

 private:
  [[nodiscard]] const std::shared_ptr<const void>& held(const Type& type) const;

  const char* what_;
};

/// The object whose method was called.
Value self(lua_State* lua);

/// A table of options, which may be absent. Any key but the known ones is an error.
class Settings {
 public:
  Settings(lua_State* lua, int index, const std::vector<std::string>& known);

  Value operator[](const char* key) const;
  /// These give the usual value for an option that is absent.
  [[nodiscard]] std::uint64_t seed() const;
  [[nodiscard]] std::string text(const char* key) const;
  [[nodiscard]] std::vector<std::string> texts(const char* key) const;
  [[nodiscard]] bool flag(const char* key) const;

 private:
  Value table_;
  bool present_;
};

}  // namespace gdm::lua
