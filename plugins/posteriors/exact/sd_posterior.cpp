#include "sd_posterior.hpp"

#include <boost/math/quadrature/gauss.hpp>

#include "decompositions.hpp"
#include "tails.hpp"

namespace gdm::plugins::exact {
namespace {

using Eigen::ArrayXd;

/// Below this, terms have lost digits to underflow.
constexpr double least_sum = 1e-280;

/// Gauss's rule in log(ratio) for the measure of a longer rule, by Stieltjes's recurrence (Golub and Welsch 1969).
Rule gauss_rule(const Rule& measure, int points) {
  const double centre = (measure.weights * measure.ratios.log()).sum();
  const ArrayXd x = measure.ratios.log() - centre;
  Eigen::MatrixXd jacobi = Eigen::MatrixXd::Zero(points, points);
  ArrayXd previous = ArrayXd::Zero(x.size());
  ArrayXd current = measure.weights.sqrt();
  double norm = 0;
  for (int k = 0; k < points; ++k) {
    jacobi(k, k) = (x * current.square()).sum();
    if (k > 0) jacobi(k, k - 1) = jacobi(k - 1, k) = norm;
    const ArrayXd next = (x - jacobi(k, k)) * current - norm * previous;
    norm = next.matrix().norm();
    previous = std::exchange(current, next / norm);
  }
  const Spectrum spectrum = spectrum_of(jacobi);
  return {.ratios = (spectrum.values.array() + centre).exp(), .weights = spectrum.vectors.row(0).array().square()};
}

}  // namespace

SdPosterior::SdPosterior() : full_{.ratios = ArrayXd::Ones(1), .weights = ArrayXd::Ones(1)} {}

SdPosterior::SdPosterior(SdDensity density) : density_(std::move(density)) {
  SdIntegral integral = density_->integrate([](double /*ratio*/) { return 0; });
  if (!integral.converges || integral.parts.empty()) throw Error("the saved posterior of the sd is improper");
  log_total_ = integral.log;
  // The points must cover the density times 1 + ratio^k / E(ratio^k), for the highest moment k that is finite.
  for (; finite_moments_ > 0; --finite_moments_) {
    const SdIntegral moment = log_average([&](double ratio) { return finite_moments_ * std::log(ratio); });
    if (!moment.converges) continue;
    SdIntegral both =
        density_->integrate([&](double ratio) { return log_add(0, finite_moments_ * std::log(ratio) - moment.log); });
    if (both.converges) integral = std::move(both);
    break;
  }
  set_full(integral);
  set_quick();
}

void SdPosterior::set_full(const SdIntegral& integral) {
  omits_low_peaks_ = integral.omits_low_peaks;
  Eigen::Index size = 0;
  for (const auto& part : integral.parts) {
    ends_.insert(ends_.end(), {size, size + std::ssize(part.run.logs) - 1});
    size = ends_.back() + 1;
  }
  full_ = {.ratios = ArrayXd(size), .weights = ArrayXd(size)};
  Eigen::Index next = 0;
  for (const auto& [piece, run] : integral.parts) {
    for (std::size_t i = 0; i < run.logs.size(); ++i, ++next) {
      full_.ratios[next] = piece.ratio_at(run.at(i));
      full_.weights[next] = run.step * std::exp(density_->log_at(piece, run.at(i)) - log_total_);
      if (i > 0) cells_.push_back({.piece = piece, .from = run.at(i - 1), .step = run.step});
    }
  }
  full_.weights /= full_.weights.sum();
}

void SdPosterior::set_quick() {
  const double mean = (full_.weights * full_.ratios).sum();
  const double spread = std::sqrt((full_.weights * (full_.ratios / mean - 1).square()).sum());
  if (spread > 0.04 || spread < 1e-9 || omits_low_peaks_) return;
  const std::array rules = {gauss_rule(full_, 2), gauss_rule(full_, 3), gauss_rule(full_, 5)};
  quick_ = {.ratios = ArrayXd(10), .weights = ArrayXd(10)};
  quick_.ratios << rules[0].ratios, rules[1].ratios, rules[2].ratios;
  quick_.weights << rules[0].weights, rules[1].weights, rules[2].weights;
}

/// The error with n points is about the nth power of one number. Two rules alone could agree by chance.
std::optional<double> SdPosterior::quick_sum(const ArrayXd& terms) {
  const double sum = terms.tail<5>().sum();
  const bool agree =
      std::abs(terms.head<2>().sum() - sum) < 3e-5 * sum && std::abs(terms.segment<3>(2).sum() - sum) < 1e-7 * sum;
  return agree && sum > least_sum ? std::optional(sum) : std::nullopt;
}

bool SdPosterior::trusts_full(const ArrayXd& terms) const {
  const double sum = terms.sum();
  if (!(sum > least_sum) || (omits_low_peaks_ && sum < 1e-6)) return false;
  return is_known() || (std::ranges::all_of(ends_, [&](Eigen::Index end) { return terms[end] < 1e-12 * sum; }) &&
                        is_resolved({terms.data(), terms.data() + terms.size()}, 2e-4));
}

SdIntegral SdPosterior::log_average(const std::function<double(double)>& log_of) const {
  if (is_known()) return {.log = log_of(1)};
  SdIntegral integral = density_->integrate(log_of);
  integral.log -= log_total_;
  return integral;
}

double SdPosterior::mass(const Cell& cell, double length) const {
  const auto density = [&](double v) { return std::exp(density_->log_at(cell.piece, cell.from + v) - log_total_); };
  return boost::math::quadrature::gauss<double, 7>::integrate(density, 0.0, length);
}

double SdPosterior::quantile(double share) const {
  std::call_once(cells_weighed_, [&] {
    for (std::size_t i = 1; i < cells_.size(); ++i)
      cells_[i].below = cells_[i - 1].below + mass(cells_[i - 1], cells_[i - 1].step);
  });
  const Cell& cell = *std::prev(std::ranges::upper_bound(cells_, share, {}, &Cell::below));
  const auto below = [&](double length) { return length > cell.step ? 1 : cell.below + mass(cell, length); };
  return cell.piece.ratio_at(cell.from + invert(below, share, 0, cell.step));
}

}  // namespace gdm::plugins::exact
