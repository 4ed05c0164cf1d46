#pragma once

// The values that a model writes out: their folding, and their checks.

#include <gdm/description.hpp>
#include <optional>

#include "dsl/syntax.hpp"

namespace gdm {

/// The value of an expression that names no column, with arithmetic such as 1/3 worked out.
std::optional<Constant> constant_of(const dsl::Source& source, const dsl::Expression& expression);

/// The value of an option, checked against its declaration. Throws `dsl::Diagnostic`.
Constant option_value(const dsl::Source& source, const Option& option, const dsl::Expression& expression);

bool accepts(const Option& option, const Constant& value);

/// What an option accepts; completes "must be ...".
std::string describe(const Option& option);

/// Checks what can be checked of a fixed parameter without the data. Throws `ArgumentError`.
void check_fixed(const Parameter& parameter, const Constant& value);

/// A checked parameter's numbers for these columns. Throws `ArgumentError`.
std::vector<double> fixed_numbers(const Parameter& parameter, const Constant& value,
                                  const std::vector<ColumnInfo>& columns);

/// What a parameter's numbers belong to: levels or columns. Empty for a single number.
std::vector<std::string> term_names(const Parameter& parameter, const std::vector<ColumnInfo>& columns);

inline bool is_matrix(const Parameter& parameter) {
  return parameter.shape == Shape::square || parameter.shape == Shape::level_pairs;
}
/// Whether the density alone knows how many numbers it has.
inline bool is_self_sized(const Parameter& parameter) {
  return parameter.shape == Shape::opaque || parameter.shape == Shape::named;
}
/// How many of a parameter's `size` numbers lie in its domain together: a row, where each row is a simplex.
inline std::size_t part_size(const Parameter& parameter, std::size_t size) {
  return parameter.shape == Shape::level_pairs && parameter.domain == simplex ? std::lround(std::sqrt(size)) : size;
}

/// How many numbers a parameter has at one level.
std::size_t size_of(const Parameter& parameter, const std::vector<ColumnInfo>& columns);

}  // namespace gdm
