#pragma once

// What every plugin says about itself. The engine checks a model's arguments against it.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <gdm/block.hpp>
#include <gdm/domain.hpp>
#include <gdm/error.hpp>
#include <map>
#include <string>
#include <vector>

namespace gdm {

/// How many numbers a parameter has at one level of the parents. A column of counts stands for one column for each of
/// its levels, so over it a `scalar` too has one number for each.
enum class Shape : std::uint8_t {
  scalar,
  per_level,       // one for each level of the column
  per_column,      // one for each column
  square,          // one for each pair of columns
  between_levels,  // one for each two neighbouring levels of the column
  level_pairs,     // one for each level of the column after each level; as a simplex, each row is one
  named,           // any number, which the density names: see `Value::names`. A model fixes them by a map.
  opaque,          // any number, for all levels together; saved, but never written in a model or shown
};

/// Something that a fit can learn, and that a model can fix, share or give a prior.
struct Parameter {
  const char* name = "";
  Domain domain = real;
  Shape shape = Shape::scalar;
};

/// A value written in a model.
struct Constant {
  enum class Type : std::uint8_t { number, text, boolean, list, map };

  Type type = Type::number;
  double number = 0;      // also 0 or 1 for a boolean
  std::string text = {};  // also a number as it was written
  std::string key = {};   // of an item in a map
  std::vector<Constant> items = {};
};

/// A setting that is written, never learned.
struct Option {
  enum class Type : std::uint8_t { number, whole, boolean, word, list };

  std::string name;
  Type type = Type::number;
  std::string summary;
  double lowest = 0;
  double highest = infinity;
  std::vector<std::string> words = {};  // allowed whatever the type
  double fallback = missing_number;     // of a method: its value unless one is written, where that is always the same
};

/// The options that a model wrote, already checked.
struct Options {
  std::map<std::string, Constant, std::less<>> written;

  [[nodiscard]] const Constant* find(std::string_view name) const {
    const auto found = written.find(name);
    return found == written.end() ? nullptr : &found->second;
  }
  [[nodiscard]] double number(std::string_view name, double fallback) const {
    const Constant* value = find(name);
    return value != nullptr && value->type != Constant::Type::text ? value->number : fallback;
  }
  [[nodiscard]] std::string word(std::string_view name, std::string_view fallback = {}) const {
    const Constant* value = find(name);
    return value != nullptr && value->type == Constant::Type::text ? value->text : std::string(fallback);
  }
};

struct Description {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters = {};
  std::vector<Option> options = {};
};

/// The base of densities, predictors, links, features and optimisers. One object serves every model and thread, so it
/// keeps no state. Optional abilities are further base classes, which the engine finds with `dynamic_cast`.
class GDM_VISIBLE Plugin {
 public:
  virtual ~Plugin() = default;
  [[nodiscard]] virtual Description describe() const = 0;
};

/// All that a fitted predictor or feature knows, as it goes into the fitted file.
using State = std::map<std::string, std::vector<double>, std::less<>>;

/// One of a state's arrays. Throws `Error` unless it has `size` numbers.
inline const std::vector<double>& array_of(const State& state, const std::string& name, std::size_t size) {
  const auto found = state.find(name);
  if (found != state.end() && found->second.size() == size) return found->second;
  throw Error("'" + name + "' should hold " + std::to_string(size) + " numbers");
}

/// Something that a plugin found in the training rows, and dealt with. The engine words the note.
struct Finding {
  enum class What : std::uint8_t {
    empty_column,     // no cell is present: the column is left out
    constant_column,  // left out
    copied_column,    // a linear copy of others: left out
    copied_level,     // the same for one level of an input, named by `level`
    no_rows,          // the level takes the estimate of all levels together
    no_spread,        // the level gets one extra row's worth of the overall variance
    singular,         // the same, for a covariance
    borrowed,         // by the engine: a line for a single level gets one row's weight of all the rows
  };
  static constexpr int all = -1;

  What what;
  int column = all;
  int level = all;

  auto operator<=>(const Finding&) const = default;
};

/// How far to differentiate. A Hessian is the lower triangle, row by row: see `triangle_index`.
enum class Order : std::uint8_t { value, gradient, diagonal, hessian };

constexpr std::ptrdiff_t triangle_index(std::ptrdiff_t row, std::ptrdiff_t column) {
  return row * (row + 1) / 2 + column;
}
constexpr std::ptrdiff_t triangle_size(std::ptrdiff_t side) { return triangle_index(side, 0); }

}  // namespace gdm
