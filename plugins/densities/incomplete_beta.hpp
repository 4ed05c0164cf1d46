#pragma once

#include <boost/math/special_functions/beta.hpp>

#include "tail_policy.hpp"

namespace gdm::plugins {

/// P(B <= x / (x + y)), for B of a beta density. Odds keep their digits at both ends, and the upper tail is
/// `beta_below(b, a, y, x)`.
inline double beta_below(double a, double b, double x, double y) {
  return x <= y ? boost::math::ibeta(a, b, x / (x + y), TailPolicy())
                : boost::math::ibetac(b, a, y / (x + y), TailPolicy());
}

}  // namespace gdm::plugins
