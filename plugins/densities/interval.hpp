#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gdm::plugins {

inline double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// P(lower < centre + scale z <= upper) for a z that is symmetric about 0. An interval above the centre is mirrored,
/// which keeps the digits of both tails.
template <class Cdf>
double symmetric_interval(double lower, double upper, double centre, double scale, const Cdf& cdf) {
  if (scale == 0) return lower < centre && centre <= upper ? 1 : 0;
  const double from = (lower - centre) / scale;
  const double to = (upper - centre) / scale;
  return std::max(from > 0 ? cdf(-from) - cdf(-to) : cdf(to) - cdf(from), 0.0);
}

}  // namespace gdm::plugins
