// Vectors of numbers, with arithmetic.

#include <fmt/format.h>

#include <numeric>

#include "lua/objects.hpp"

namespace gdm::lua {
namespace {

struct Vector {
  std::vector<double> numbers;
  ThetaLink::weak_type link = {};
  bool constant = false;
};

const Type& vector_type();

std::shared_ptr<Vector> own(lua_State* lua) { return self(lua).object<Vector>(vector_type()); }

int push(lua_State* lua, Vector vector) {
  const std::size_t bytes = vector.numbers.size() * sizeof(double);
  push_object(lua, vector_type(), std::make_shared<Vector>(std::move(vector)), bytes);
  return 1;
}

/// A vector, a list, or a number that stands for every element.
class Operand {
 public:
  explicit Operand(const Value& value) {
    if (value.type() == LUA_TNUMBER) {
      number_ = value.number();
    } else if (value.type() == LUA_TTABLE) {
      vector_ = std::make_shared<Vector>(Vector{.numbers = numbers_of(value)});
    } else {
      if (!is_vector(value)) value.refuse("a vector or a number");
      vector_ = value.object<Vector>(vector_type());
    }
  }

  double operator[](std::size_t i) const { return vector_ ? vector_->numbers[i] : number_; }
  [[nodiscard]] std::size_t size_with(const Operand& other) const {
    if (vector_ && other.vector_ && size() != other.size())
      throw Error(fmt::format("the vectors differ in size: {} and {}", size(), other.size()));
    return std::max(size(), other.size());
  }

 private:
  [[nodiscard]] std::size_t size() const { return vector_ ? vector_->numbers.size() : 0; }

  std::shared_ptr<Vector> vector_;
  double number_ = 0;
};

template <class Operation>
std::vector<double> combined(lua_State* lua, Operation operation) {
  const Operand left({lua, 1, "an operand"});
  const Operand right({lua, 2, "an operand"});
  std::vector<double> result(left.size_with(right));
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = operation(left[i], right[i]);
  return result;
}

template <class Operation>
int combine(lua_State* lua) {
  return push_vector(lua, combined(lua, Operation()));
}

struct Power {
  double operator()(double x, double y) const { return y == 2 ? x * x : std::pow(x, y); }
};

template <class Function>
int transform(lua_State* lua, Function function) {
  std::vector<double> result = own(lua)->numbers;
  std::ranges::transform(result, result.begin(), function);
  return push_vector(lua, std::move(result));
}

int map(lua_State* lua) {
  if (!lua_isfunction(lua, 2)) Value(lua, 2, "the argument").refuse("a function");
  return transform(lua, [&](double x) {
    lua_settop(lua, 2);
    lua_pushvalue(lua, 2);
    lua_pushnumber(lua, x);
    lua_call(lua, 1, 1);
    return Value(lua, -1, "the function's result").number();
  });
}

int clamp(lua_State* lua) {
  const double lowest = Value(lua, 2, "the lower bound").number();
  const double highest = Value(lua, 3, "the upper bound").number();
  if (!(lowest <= highest)) throw Error("the lower bound must not be above the upper one");
  return transform(lua, [&](double x) { return std::clamp(x, lowest, highest); });
}

double sum_of(const std::vector<double>& numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

int mean(lua_State* lua) {
  const auto vector = own(lua);
  return lua::push(lua, sum_of(vector->numbers) / static_cast<double>(vector->numbers.size()));
}

int norm(lua_State* lua) {
  const auto vector = own(lua);
  const std::vector<double>& x = vector->numbers;
  return lua::push(lua, std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0)));
}

/// Skips NaN.
template <int sign>
int extreme(lua_State* lua) {
  const auto vector = own(lua);
  double most = missing_number;
  for (const double x : vector->numbers) most = std::fmax(most, sign * x);
  return lua::push(lua, sign * most);
}

int to_list(lua_State* lua) {
  const auto vector = own(lua);
  lua_newtable(lua);
  for (lua_Integer i = 0; const double x : vector->numbers) {
    lua_pushnumber(lua, x);
    lua_rawseti(lua, -2, ++i);
  }
  return 1;
}

int get_element(lua_State* lua) {
  if (lua_type(lua, 2) != LUA_TNUMBER) return 0;
  const auto vector = own(lua);
  const lua_Integer i = lua_tointeger(lua, 2);
  return lua::push(lua,
                   i >= 1 && i <= std::ssize(vector->numbers) ? std::optional(vector->numbers[i - 1]) : std::nullopt);
}

int set_element(lua_State* lua) {
  const auto vector = own(lua);
  if (vector->constant) throw Error("a table's column never changes; change a :copy() of it, and give that to :with");
  const std::int64_t i = Value(lua, 2, "the index").whole(1, std::ssize(vector->numbers)) - 1;
  const double value = Value(lua, 3, "an element").number();
  if (const ThetaLink link = vector->link.lock()) (*link)(i, value);
  vector->numbers[i] = value;
  return 0;
}

int equal(lua_State* lua) {
  const Value left(lua, 1, "an operand");
  const Value right(lua, 2, "an operand");
  lua_pushboolean(lua, is_vector(left) && is_vector(right) && numbers_of(left) == numbers_of(right) ? 1 : 0);
  return 1;
}

int to_text(lua_State* lua) {
  constexpr std::size_t most = 20;
  const auto vector = own(lua);
  const std::size_t size = vector->numbers.size();
  return lua::push(lua,
                   fmt::format("[{:.6g}{}]", fmt::join(std::span(vector->numbers).first(std::min(size, most)), ", "),
                               size > most ? fmt::format(", and {} more", size - most) : ""));
}

const Type& vector_type() {
  static const Type type{
      .name = "gdm.Vector",
      .methods = {{"dot", [](lua_State* lua) { return lua::push(lua, sum_of(combined(lua, std::multiplies()))); }},
                  {"norm", norm},
                  {"sum", [](lua_State* lua) { return lua::push(lua, sum_of(own(lua)->numbers)); }},
                  {"mean", mean},
                  {"min", extreme<-1>},
                  {"max", extreme<1>},
                  {"abs", [](lua_State* lua) { return transform(lua, [](double x) { return std::abs(x); }); }},
                  {"sqrt", [](lua_State* lua) { return transform(lua, [](double x) { return std::sqrt(x); }); }},
                  {"exp", [](lua_State* lua) { return transform(lua, [](double x) { return std::exp(x); }); }},
                  {"log", [](lua_State* lua) { return transform(lua, [](double x) { return std::log(x); }); }},
                  {"sign",
                   [](lua_State* lua) { return transform(lua, [](double x) { return x > 0   ? 1
                                                                                    : x < 0 ? -1
                                                                                            : x; }); }},
                  {"clamp", clamp},
                  {"map", map},
                  {"copy", [](lua_State* lua) { return push_vector(lua, own(lua)->numbers); }},
                  {"list", to_list}},
      .operators = {{"__add", combine<std::plus<>>},
                    {"__sub", combine<std::minus<>>},
                    {"__mul", combine<std::multiplies<>>},
                    {"__div", combine<std::divides<>>},
                    {"__pow", combine<Power>},
                    {"__unm", [](lua_State* lua) { return transform(lua, std::negate()); }},
                    {"__len", [](lua_State* lua) { return push_whole(lua, std::ssize(own(lua)->numbers)); }},
                    {"__eq", equal},
                    {"__tostring", to_text}},
      .get_other = get_element,
      .set_other = set_element};
  return type;
}

int make_vector(lua_State* lua) {
  if (lua_type(lua, 1) != LUA_TNUMBER) return push_vector(lua, numbers_of({lua, 1, "the argument"}));
  const Value fill(lua, 2, "the value");
  return push_vector(lua, std::vector<double>(Value(lua, 1, "the size").whole(0, INT32_MAX), fill ? fill.number() : 0));
}

}  // namespace

int push_vector(lua_State* lua, std::vector<double> numbers, const ThetaLink& link) {
  return push(lua, Vector{.numbers = std::move(numbers), .link = link});
}

int push_constant_vector(lua_State* lua, std::vector<double> numbers) {
  return push(lua, Vector{.numbers = std::move(numbers), .constant = true});
}

bool is_vector(const Value& value) { return value.is(vector_type()); }

std::vector<double> numbers_of(const Value& value) {
  if (is_vector(value)) return value.object<Vector>(vector_type())->numbers;
  if (value.type() != LUA_TTABLE) value.refuse("a vector or a list of numbers");
  std::vector<double> numbers(lua_rawlen(value.lua, value.index), missing_number);
  std::size_t found = 0;
  value.for_each([&](const Value& key, const Value& item) {
    numbers[key.whole(1, std::ssize(numbers)) - 1] = Value(item.lua, item.index, "each element").number();
    ++found;
  });
  if (found < numbers.size()) throw Error("a list of numbers must have no nil among them");
  return numbers;
}

Entries vector_functions() { return {{"vector", make_vector}}; }

}  // namespace gdm::lua
