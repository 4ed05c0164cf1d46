// Tables of hooks, and the state that they are given.

#include <fmt/format.h>

#include <array>

#include "api/manual_trainer.hpp"
#include "data/text.hpp"
#include "dsl/suggest.hpp"
#include "lua/objects.hpp"
#include "model/constants.hpp"

namespace gdm::lua {
namespace {

enum Event : std::uint8_t { start, iteration, batch, finish };
const std::vector<std::string> event_names = {"on_start", "on_iteration", "on_batch", "on_finish"};

/// One object serves all the calls of a fit, so that an empty hook allocates nothing.
struct State {
  const FitState* now = nullptr;  // null between calls
  Event event = start;
  ThetaLink link;
};

const Type& state_type();
const Type& options_type();

std::shared_ptr<State> own(lua_State* lua, const Type& type = state_type()) {
  auto state = self(lua).object<State>(type);
  if (state->now == nullptr)
    throw Error("this state is used after its hook has returned; keep its fields, or state:fitted(), instead");
  return state;
}

const FitState& now(lua_State* lua) { return *own(lua)->now; }

void assign_theta(const State& state, std::size_t first, std::span<const double> numbers) {
  if (!state.now->set && state.event != start)
    throw Error("under a posterior, theta is where the method sets out from, so only on_start can change it");
  std::ranges::copy(numbers, state.now->theta.subspan(first).begin());
}

int get_theta(lua_State* lua) {
  const auto state = own(lua);
  if (!state->link) {
    state->link = std::make_shared<ThetaLink::element_type>([owner = state.get()](std::size_t index, double value) {
      check_theta({&value, 1}, 1);
      assign_theta(*owner, index, {&value, 1});
    });
  }
  return push_vector(lua, {state->now->theta.begin(), state->now->theta.end()}, state->link);
}

int set_theta(lua_State* lua) {
  const auto state = own(lua);
  const std::vector<double> theta = numbers_of({lua, 3, "theta"});
  if (state->now->theta.empty() && theta.empty()) return 0;
  if (state->now->theta.empty())
    throw Error("theta is empty unless a method is following gradients; under em, use state:set");
  check_theta(theta, state->now->theta.size());
  assign_theta(*state, 0, theta);
  state->link.reset();
  return 0;
}

int set_parameters(lua_State* lua) {
  const auto state = own(lua);
  if (!state->now->set) throw Error("parameters can be set only while a method is on its way to a point estimate");
  state->now->set(Value(lua, 2, "the parameters").named_numbers());
  state->link.reset();
  return 0;
}

const Option& option_named(const FitState& state, const std::string& name) {
  if (state.method == nullptr) throw Error("this fit has a closed form, so it has no method and no options");
  std::vector<std::string> names;
  for (const Option& option : state.method->options) {
    if (option.name == name) return option;
    names.push_back(option.name);
  }
  throw Error(fmt::format("the method '{}' has no option {}; {}", state.method->name, quote(name),
                          dsl::suggest(name, names, "options")));
}

int get_option(lua_State* lua) {
  const FitState& state = *own(lua, options_type())->now;
  const Option& option = option_named(state, Value(lua, 2, "an option's name").text());
  const Constant* written = state.options->find(option.name);
  if (written != nullptr && written->type == Constant::Type::text) return push(lua, written->text);
  if (written != nullptr && written->type == Constant::Type::list) {
    std::vector<double> numbers;
    for (const Constant& item : written->items) numbers.push_back(item.number);
    return push_vector(lua, std::move(numbers));
  }
  const double value = written != nullptr ? written->number : option.fallback;
  if (std::isnan(value)) return push(lua, std::nullopt);
  if (option.type == Option::Type::whole) return push_whole(lua, static_cast<std::int64_t>(value));
  option.type == Option::Type::boolean ? lua_pushboolean(lua, value != 0 ? 1 : 0) : lua_pushnumber(lua, value);
  return 1;
}

Constant constant_from(const Value& value) {
  if (value.type() == LUA_TNUMBER) return {.number = value.number()};
  if (value.type() == LUA_TBOOLEAN) return {.type = Constant::Type::boolean, .number = value.boolean() ? 1.0 : 0.0};
  if (value.type() == LUA_TSTRING) return {.type = Constant::Type::text, .text = value.text()};
  Constant list{.type = Constant::Type::list};
  for (const double number : numbers_of(value)) list.items.push_back({.number = number});
  return list;
}

void assign_option(const FitState& state, const Value& key, const Value& given) {
  const Option& option = option_named(state, key.text());
  if (!given) {
    state.options->written.erase(option.name);
    return;
  }
  const Constant constant = constant_from(given);
  if (!std::isfinite(constant.number) || !accepts(option, constant))
    Value(given.lua, given.index, ("the option " + quote(option.name)).c_str()).refuse(describe(option));
  state.options->written[option.name] = constant;
}

int set_option(lua_State* lua) {
  assign_option(*own(lua, options_type())->now, {lua, 2, "an option's name"}, {lua, 3, "an option"});
  return 0;
}

int get_options(lua_State* lua) {
  push_object(lua, options_type(), own(lua));
  return 1;
}

int set_options(lua_State* lua) {
  const FitState& state = now(lua);
  Value(lua, 3, "the options").for_each([&](const Value& key, const Value& value) {
    assign_option(state, key, value);
  });
  return 0;
}

int method(lua_State* lua) {
  const Description* description = now(lua).method;
  return description != nullptr ? push(lua, description->name) : push(lua, std::nullopt);
}

const Type& options_type() {
  static const Type type{.name = "gdm.Options", .get_other = get_option, .set_other = set_option};
  return type;
}

const Type& state_type() {
  static const Type type{
      .name = "gdm.State",
      .methods = {{"fitted", [](lua_State* lua) { return push_fitted(lua, now(lua).fitted()); }},
                  {"parameters", [](lua_State* lua) { return push(lua, parameters_by_name(now(lua).fitted())); }},
                  {"set", set_parameters}},
      .getters = {{"iteration", [](lua_State* lua) { return push_whole(lua, now(lua).iteration); }},
                  {"objective", [](lua_State* lua) { return push(lua, static_cast<double>(now(lua).objective)); }},
                  {"elapsed", [](lua_State* lua) { return push(lua, now(lua).elapsed); }},
                  {"method", method},
                  {"theta", get_theta},
                  {"options", get_options}},
      .setters = {{"theta", set_theta}, {"options", set_options}}};
  return type;
}

class LuaHooks final : public Hooks {
 public:
  explicit LuaHooks(const Value& table) : lua_(table.lua) {
    add(table, 0);
    push_object(lua_, state_type(), state_);
    state_slot_ = lua_gettop(lua_);
  }

  void on_start(const FitState& state) override { run(start, state); }
  bool on_iteration(const FitState& state) override { return run(iteration, state); }
  bool on_batch(const FitState& state) override { return run(batch, state); }
  void on_finish(const FitState& state) override { run(finish, state); }

 private:
  /// Leaves the functions on the stack.
  void add(const Value& table, int depth) {
    if (depth > 16) throw Error("the lists of hooks hold one another");
    if (table.type() != LUA_TTABLE) table.refuse("a table such as { on_iteration = function(state) end }");
    table.for_each(check_entry);
    for (std::size_t event = 0; event < slots_.size(); ++event) {
      push(lua_, event_names[event]);
      if (lua_rawget(lua_, table.index) == LUA_TFUNCTION) slots_[event].push_back(lua_gettop(lua_));
    }
    for (lua_Integer i = 1; lua_rawgeti(lua_, table.index, i) != LUA_TNIL; ++i)
      add({lua_, -1, "each of a list of hooks"}, depth + 1);
    luaL_checkstack(lua_, LUA_MINSTACK, nullptr);
  }

  /// Other keys are the script's own business, unless they look like a slip.
  static void check_entry(const Value& key, const Value& value) {
    if (key.type() != LUA_TSTRING) return;
    const std::string name = key.text();
    if (std::ranges::find(event_names, name) != event_names.end()) {
      if (value.type() != LUA_TFUNCTION) throw Error(fmt::format("'{}' must be a function", name));
    } else if (name.starts_with("on_") || dsl::nearest(name, event_names)) {
      throw Error(fmt::format("there is no hook {}; {}", quote(name), dsl::suggest(name, event_names, "hooks")));
    }
  }

  /// Returns false if any hook asks to stop.
  bool run(Event event, const FitState& fit) {
    struct Lending {
      ~Lending() { state = {}; }
      State& state;
    } lending{*state_};
    state_->now = &fit;
    state_->event = event;
    bool proceeds = true;
    for (const int slot : slots_[event]) {
      lua_pushvalue(lua_, slot);
      lua_pushvalue(lua_, state_slot_);
      call(lua_, 1);
      if (lua_type(lua_, -1) == LUA_TSTRING && (event == iteration || event == batch)) {
        check_verdict(event, slot);
        proceeds = false;
      }
      lua_pop(lua_, 1);
    }
    return proceeds;
  }

  void check_verdict(Event event, int slot) const {
    const std::string_view verdict = lua_tostring(lua_, -1);
    if (verdict == "stop") return;
    lua_Debug hook;
    lua_pushvalue(lua_, slot);
    lua_getinfo(lua_, ">S", &hook);
    throw ScriptError(fmt::format("{}:{}: '{}' returned {}; return \"stop\" to end the fit, or nothing", hook.short_src,
                                  hook.linedefined, event_names[event], quote(verdict)));
  }

  lua_State* lua_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
  int state_slot_ = 0;
  std::array<std::vector<int>, 4> slots_;  // by event
};

}  // namespace

std::unique_ptr<Hooks> hooks_of(const Value& value) { return std::make_unique<LuaHooks>(value); }

}  // namespace gdm::lua
