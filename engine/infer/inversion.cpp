#include "infer/inversion.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <numbers>
#include <numeric>
#include <utility>

namespace gdm {

double normal_quantile(double share) {
  if (!(share > 0 && share < 1)) return share <= 0 ? -infinity : infinity;
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * share, Policy());
}

QuantileSearch::QuantileSearch(double share, double mean, double sd, Domain support)
    : share_(share),
      target_(normal_quantile(share)),
      support_(support),
      step_(contains(positive, sd) ? sd : 1),
      low_(support == count ? -1 : bounds_of(support).lower),
      high_(bounds_of(support).upper),
      done_(false) {
  const double centre = std::isfinite(mean) ? mean : 0;
  x_ = centre + std::clamp(target_, -8.0, 8.0) * step_;
  if (support == count) x_ = std::max(std::round(x_), 0.0);
  if (!(low_ < x_ && x_ < high_))
    x_ = std::midpoint(contains(support, centre) && centre != 0 ? centre : 0.5, x_ <= low_ ? low_ : high_);
}

void QuantileSearch::take(double cdf) {
  (cdf >= share_ ? high_ : low_) = x_;
  const bool is_there =
      support_ != count && cdf != share_ && std::abs(cdf - share_) <= 1e-13 * std::min(share_, 1 - share_);
  if (is_there || std::isnan(cdf) || ++steps_ > 3000) {
    done_ = true;
    if (!is_there) x_ = missing_number;
    return;
  }
  // A cdf that equals the share may lie on a plateau, whose left end is wanted: a step just below tells.
  if (support_ != count && cdf == share_ && last_gap_ != 0) {
    last_gap_ = 0;
    x_ = std::min(std::nextafter(x_, -infinity), x_ - 1e-13 * std::min(step_, support_ == real ? infinity : x_));
    return;
  }
  const bool is_narrow = support_ == count ? high_ - low_ <= 1 : last_gap_ == 0 && cdf < share_ && steps_ < 40;
  const double gap = normal_quantile(cdf) - target_;
  const double slope = std::isfinite(last_gap_) ? (x_ - last_x_) / (gap - last_gap_) : step_;
  last_x_ = x_;
  last_gap_ = gap;
  if (gap == 0) steps_ = std::max(steps_, 40);
  const double next = safeguard(std::isfinite(gap) && slope > 0 ? x_ - gap * slope : missing_number);
  done_ = is_narrow || !(low_ < next && next < high_);
  x_ = !done_ ? next : std::isfinite(next) ? high_ : missing_number;
}

/// Outwards in doubling steps until there is a bracket; then halving it, by ratio where it spans many octaves,
/// whenever the secant leaves it or is slow.
double QuantileSearch::safeguard(double proposal) {
  if (support_ == count) proposal = std::clamp(std::ceil(proposal), low_ + 1, std::max(high_ - 1, low_ + 1));
  const bool trusted = low_ < proposal && proposal < high_ && (steps_ < 12 || steps_ % 2 == 0) && steps_ < 40;
  if (!std::isfinite(low_) || !std::isfinite(high_)) {
    step_ *= 2;
    const double farthest = std::isfinite(low_) ? low_ + std::max(step_, 1e-15 * std::abs(low_))
                                                : high_ - std::max(step_, 1e-15 * std::abs(high_));
    if (trusted && std::abs(proposal - x_) < std::abs(farthest - x_)) return proposal;
    return support_ == count ? std::ceil(farthest) : farthest;
  }
  if (trusted) return proposal;
  if (support_ == count) return std::floor(std::midpoint(low_, high_));
  if (low_ == 0 && support_ != real) return high_ / std::min(std::exp2(steps_), 1e16);
  return low_ > 0 && high_ > 4 * low_ ? std::sqrt(low_) * std::sqrt(high_) : std::midpoint(low_, high_);
}

}  // namespace gdm
