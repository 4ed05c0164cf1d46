#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

namespace gdm {

/// The set that a cell, a parameter or a link's result lies in. Plugins write `gdm::real`, `gdm::positive`, ...
enum class Domain : std::uint8_t {
  real,
  positive,
  nonnegative,
  unit,        // strictly between 0 and 1
  count,       // 0, 1, 2, ...
  simplex,     // probabilities that sum to one
  covariance,  // a positive definite matrix
  category,    // a column's levels
  binary,      // a column's levels, of which there are two
  increasing,  // numbers that rise from each to the next
  any_text,    // a cell as it is written
  any_domain,  // of a density: numbers and categories; of a predictor: that of whichever parameter it gives
};
using enum Domain;

constexpr bool is_categorical(Domain domain) { return domain == category || domain == binary; }

/// Whether each number of a parameter can vary alone.
constexpr bool is_elementwise(Domain domain) {
  return domain != simplex && domain != covariance && domain != increasing;
}

/// An interval, outside which a density is 0.
struct Bounds {
  double lower = -HUGE_VAL;
  double upper = HUGE_VAL;
};

constexpr Bounds bounds_of(Domain domain) {
  if (domain == unit || domain == simplex) return {.lower = 0, .upper = 1};
  return domain == positive || domain == nonnegative || domain == count ? Bounds{.lower = 0} : Bounds();
}

inline bool contains(Domain domain, double x) {
  switch (domain) {
    case positive:
      return x > 0 && x < HUGE_VAL;
    case nonnegative:
      return x >= 0 && x < HUGE_VAL;
    case unit:
      return x > 0 && x < 1;
    case count:
      return x >= 0 && x == std::nearbyint(x);
    case simplex:
      return x >= 0 && x <= 1;
    default:
      return std::abs(x) < HUGE_VAL;
  }
}

/// Completes "must be ...".
constexpr std::string_view describe(Domain domain) {
  switch (domain) {
    case real:
      return "any number";
    case positive:
      return "above 0";
    case nonnegative:
      return "0 or more";
    case unit:
      return "between 0 and 1";
    case count:
      return "a whole number, 0 or more";
    case simplex:
      return "probabilities that sum to 1";
    case covariance:
      return "a covariance matrix";
    case category:
      return "a category";
    case binary:
      return "a category of two levels";
    case increasing:
      return "numbers in increasing order";
    case any_text:
      return "a text";
    case any_domain:
      return "any value";
  }
  return {};
}

// Derivatives are always taken by a parameter's *coordinate*, which ranges over all numbers: the logarithm of a
// positive parameter, the log-odds of a probability, the logits of a simplex, and for increasing numbers the
// first and then the logarithm of each gap. A probability of 1 - 1e-30 keeps its digits there.

inline double to_coordinate(Domain domain, double value) {
  if (domain == unit) return std::log(value) - std::log1p(-value);
  return domain == real ? value : std::log(value);
}

template <class T>
T from_coordinate(Domain domain, T coordinate) {
  using std::exp;
  if (domain == unit) return 1.0 / (1.0 + exp(-coordinate));
  return domain == real ? coordinate : exp(coordinate);
}

}  // namespace gdm
