#pragma once

#include <boost/math/special_functions/gamma.hpp>

#include "tail_policy.hpp"

namespace gdm::plugins {

/// Boost overflows on the way to an answer of 0 for a large shape and an x near 0.
inline bool gamma_tail_underflows(double shape, double x) { return shape > 100 && x < 1e-9; }

/// P(G <= x) and P(G > x), for G of a gamma density with rate 1.
inline double gamma_below(double shape, double x) {
  return std::isinf(x) ? 1 : gamma_tail_underflows(shape, x) ? 0 : boost::math::gamma_p(shape, x, TailPolicy());
}
inline double gamma_above(double shape, double x) {
  return std::isinf(x) ? 0 : gamma_tail_underflows(shape, x) ? 1 : boost::math::gamma_q(shape, x, TailPolicy());
}

}  // namespace gdm::plugins
