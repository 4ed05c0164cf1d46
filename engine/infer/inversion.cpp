#include "infer/inversion.hpp"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <gdm/domain.hpp>
#include <numeric>
#include <utility>

namespace gdm {

bool invert_probability(const std::function<double(double)>& cdf, double p, double guess, double step,
                        bool whole_numbers, double& x) {
  if (!std::isfinite(guess)) guess = 0;
  if (!contains(positive, step)) step = 1;
  if (whole_numbers) {
    guess = std::floor(guess);
    step = std::ceil(step);
  }
  // The bracket: cdf(low) < p <= cdf(high).
  double low = guess;
  double high = guess;
  double at_low = cdf(guess) - p;
  double at_high = at_low;
  for (; at_low >= 0 || at_high < 0; step *= 2) {
    if (at_low >= 0) {
      high = std::exchange(low, low - step);
      if (!std::isfinite(low)) return false;
      at_high = std::exchange(at_low, cdf(low) - p);
    } else {
      low = std::exchange(high, high + step);
      if (!std::isfinite(high)) return false;
      at_low = std::exchange(at_high, cdf(high) - p);
    }
  }
  if (std::isnan(at_low) || std::isnan(at_high)) return false;

  const auto is_narrow = [](double a, double b) { return b - a <= 1e-15 * std::min(std::abs(a), std::abs(b)); };
  if (!whole_numbers) {
    // A point where cdf equals p counts as above it, as it may lie on a plateau whose left end is wanted.
    const auto excess = [](double gap) { return gap == 0 ? 1e-17 : gap; };
    std::uintmax_t steps = 40;
    std::tie(low, high) = boost::math::tools::toms748_solve([&](double at) { return excess(cdf(at) - p); }, low, high,
                                                            at_low, excess(at_high), is_narrow, steps);
  }
  while (whole_numbers || !is_narrow(low, high)) {
    const double middle = whole_numbers ? std::floor(std::midpoint(low, high)) : std::midpoint(low, high);
    if (middle <= low || middle >= high) break;
    (cdf(middle) >= p ? high : low) = middle;
  }
  x = high;
  return true;
}

}  // namespace gdm
