#include "tails.hpp"

#include <boost/math/tools/toms748_solve.hpp>

#include "../../densities/incomplete_beta.hpp"
#include "../../densities/incomplete_gamma.hpp"

namespace gdm::plugins::exact {

double beta_tail(double a, double b, double x, double y) { return beta_below(a, b, x, y); }

double gamma_tail(Side side, double shape, double x) {
  return side == Side::below ? gamma_below(shape, x) : gamma_above(shape, x);
}

double invert(const std::function<double(double)>& rising, double share, double guess, double step) {
  const auto excess = [&](double x) { return rising(x) - share; };
  const double direction = excess(guess) < 0 ? 1 : -1;
  double near = guess;
  double far = guess + direction * step;
  while (std::isfinite(far) && direction * excess(far) < 0) near = std::exchange(far, guess + 2 * (far - guess));
  if (!std::isfinite(far) || near == far) return far;
  const auto is_close = [&](double a, double b) { return std::abs(a - b) <= 1e-13 * step + 1e-15 * std::abs(a); };
  boost::uintmax_t evaluations = 200;
  const auto [low, high] = boost::math::tools::toms748_solve(excess, std::min(near, far), std::max(near, far), is_close,
                                                             evaluations, TailPolicy());
  return (low + high) / 2;
}

}  // namespace gdm::plugins::exact
