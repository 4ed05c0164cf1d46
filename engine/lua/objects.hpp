#pragma once

// The objects that scripts hold, and the functions of the table `gdm` that make them.

#include "api/tables.hpp"
#include "lua/binding.hpp"

namespace gdm::lua {

// In vectors.cpp.

/// Passes a change of one element on to the theta that a vector was read from. Its owner drops it when theta changes
/// in any other way, which leaves that vector a plain copy.
using ThetaLink = std::shared_ptr<std::function<void(std::size_t index, double value)>>;

int push_vector(lua_State* lua, std::vector<double> numbers, const ThetaLink& link = {});
/// One that cannot be changed.
int push_constant_vector(lua_State* lua, std::vector<double> numbers);
bool is_vector(const Value& value);
/// Of a vector or a list.
std::vector<double> numbers_of(const Value& value);
Entries vector_functions();

// In tables.cpp.
int push_table(lua_State* lua, Dataset data);
int push_table(lua_State* lua, const Table& table, std::string name);
std::shared_ptr<const Batch> rows_of(const Value& value);
Entries table_functions();

// In models.cpp.
int push_fitted(lua_State* lua, Model model);
/// Null for an option that is absent.
std::shared_ptr<const Model> optional_fitted(const Value& value);
Entries model_functions();

// In trainers.cpp.
int push_trainer(lua_State* lua, const std::shared_ptr<const Spec>& spec, const std::shared_ptr<Dataset>& data,
                 const Settings& settings);

// In hooks.cpp.
/// From a table of hooks, which may list more such tables. They keep what they need on the stack of the value's thread.
std::unique_ptr<Hooks> hooks_of(const Value& value);

}  // namespace gdm::lua
