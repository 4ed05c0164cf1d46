#pragma once

// The families that have an exact posterior. Each is in a file of its own.

#include <gdm/conjugate.hpp>

namespace gdm::plugins::exact {

const Conjugate& category_family();
const Conjugate& word_presence_family();
const Conjugate& binomial_family();
const Conjugate& multinomial_family();
const Conjugate& rate_family();
const Conjugate& normal_family();
const Conjugate& mvnormal_family();

/// The share of a posterior on each side of a `Marginal`'s interval.
constexpr double interval_tail = 0.025;

inline bool is_unknown(const Family& family, int parameter) {
  return family.sources[parameter] == Family::Source::constant && family.values[parameter].role != Role::fixed;
}

inline bool is_known(const Family& family, int parameter) {
  return family.sources[parameter] != Family::Source::linear && !is_unknown(family, parameter);
}

inline bool is_by_level(const Family& family, int parameter) {
  return is_unknown(family, parameter) && family.values[parameter].role == Role::learned;
}

/// One of the scalar parameters of a prior.
inline double number_of(const FixedPrior& prior, int parameter) { return prior.parameters[parameter].numbers[0]; }

/// A scalar parameter of a density of one column, or its offset, in each row.
class KnownValue {
 public:
  KnownValue(const Family& family, int parameter) {
    for (int p = 0; p <= parameter; ++p) column_ += family.sources[p] != Family::Source::constant ? 1 : 0;
    if (family.sources[parameter] == Family::Source::constant) column_ = 0;
    if (column_ == 0 && !is_unknown(family, parameter)) fixed_ = family.values[parameter].numbers[0];
  }

  [[nodiscard]] bool varies() const { return column_ > 0; }
  /// 0 for an unknown.
  [[nodiscard]] double at(const Block& block, int row) const {
    return varies() ? block.columns[column_].numbers[row] : fixed_;
  }

 private:
  int column_ = 0;
  double fixed_ = 0;
};

/// Calls `visit(group, row)` for each row of each group.
template <class Visit>
void for_each_row(Groups groups, const Visit& visit) {
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) visit(group, group.row(i));
  }
}

/// Whether a row of a joint density weighs something and has its cells. Throws `ArgumentError` if it has only some.
inline bool is_whole(const Family& family, const Block& block, const Group& group, int row) {
  const auto gaps = std::ranges::count_if(block.columns, [&](const Cells& cells) { return cells.missing(row); });
  if (gaps == std::ssize(block.columns) || group.weight(row) == 0) return false;
  if (gaps == 0) return true;
  throw ArgumentError({}, "'exact' cannot fit '" + family.density + "' to a row that lacks only some of its cells",
                      "fill those cells, or use nuts()");
}

/// Returns the state, unless a number in it has overflowed.
inline State require_finite(State state) {
  for (const auto& [name, numbers] : state) {
    if (!std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); }))
      throw ArgumentError({}, "the numbers are too large to add", "rescale the columns or the weights");
  }
  return state;
}

/// `example` is a prior that would make the posterior proper.
inline ArgumentError improper(const Family& family, int parameter, const std::string& cause,
                              const std::string& example) {
  const std::string& name = family.parameters[parameter];
  const bool of_one_level = family.layout.levels > 1 && is_by_level(family, parameter);
  return {
      name,
      "the posterior of '" + name + "' is improper" + (of_one_level ? " at a level of the parents: " : ": ") + cause,
      "give it a prior such as " + name + " ~ " + example};
}

}  // namespace gdm::plugins::exact
