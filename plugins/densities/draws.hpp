#pragma once

// The draws that other densities are made from.

#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <cmath>
#include <gdm/random.hpp>

namespace gdm::plugins {

inline double draw_normal(Random& random) { return boost::random::normal_distribution()(random); }

/// The logarithm of a draw with rate 1, since at a small shape the draw itself underflows: G(k) = G(k + 1) U^(1/k).
inline double draw_log_gamma(Random& random, double shape) {
  const double larger = std::log(boost::random::gamma_distribution(shape + 1)(random));
  return larger + std::log(random.uniform()) / shape;
}

inline double draw_gamma(Random& random, double shape) { return std::exp(draw_log_gamma(random, shape)); }

/// Past 1e12 Boost's rejection test is mostly rounding, and the normal limit is off by less than 1e-6.
inline double draw_poisson(Random& random, double rate) {
  if (rate > 1e12) return std::round(rate + std::sqrt(rate) * draw_normal(random));
  return rate > 0 ? static_cast<double>(boost::random::poisson_distribution<std::int64_t>(rate)(random)) : 0;
}

}  // namespace gdm::plugins
