#pragma once

#include <cstdint>
#include <string_view>

namespace gdm {

/// Arithmetic first, up to `power`; the rest give 0 or 1.
enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  power,
  less,
  at_most,
  greater,
  at_least,
  equal,
  unequal,
  within,
  both,
  either,
  negate,
};

Operator operator_of(std::string_view sign);

/// left = left OP right, for `size` rows; `negate` reads only `right`. A missing operand gives a missing result,
/// unless the other decides a `both` or an `either` alone.
void apply(Operator op, int size, double* left, const double* right);

}  // namespace gdm
