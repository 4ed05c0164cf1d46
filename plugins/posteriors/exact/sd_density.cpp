#include "sd_density.hpp"

namespace gdm::plugins::exact {

double Piece::ratio_at(double v) const {
  const double width = upper - lower;
  return lower + 1 / (std::exp(-v) / std::min(width, 1.0) + 1 / width);
}

double Piece::log_slope_at(double v) const {
  if (upper == infinity) return v;
  const double width = upper - lower;
  const double unit = std::min(width, 1.0);
  return v + std::log(unit) - 2 * std::log1p(std::exp(v) * unit / width);
}

SdDensity::SdDensity(SdLikelihood likelihood, FixedPrior prior, double scale)
    : likelihood_(std::move(likelihood)), prior_(std::move(prior)), scale_(scale) {
  std::optional<Kink> kink;
  if (prior_.density != nullptr) {
    bounds_ = prior_.density->bounds(prior_.parameters);
    bounds_.lower = std::max(bounds_.lower, 0.0);
    kink = prior_.density->kink(prior_.parameters);
  }
  if (kink && bounds_.lower < kink->at && kink->at < bounds_.upper) {
    pieces_ = {{bounds_.lower / scale, kink->at / scale}, {kink->at / scale, bounds_.upper / scale}};
  } else if (bounds_.lower < bounds_.upper) {
    pieces_ = {{bounds_.lower / scale, bounds_.upper / scale}};
  }
}

double SdDensity::log_at(const Piece& piece, double v) const {
  const double ratio = piece.ratio_at(v);
  const double log = likelihood_.log_at(ratio) + piece.log_slope_at(v);
  if (prior_.density == nullptr) return log;
  const double sd =
      std::clamp(ratio * scale_, std::nextafter(bounds_.lower, infinity), std::nextafter(bounds_.upper, 0.0));
  double first = 0;
  double second = 0;
  thread_local Values slopes;
  slopes = prior_.parameters;
  return log + prior_.density->log_prior(prior_.parameters, {&sd, 1}, 1, {{&first, 1}, {&second, 1}, slopes});
}

SdIntegral SdDensity::integrate(const std::function<double(double)>& log_factor) const {
  SdIntegral result;
  for (const Piece& piece : pieces_) {
    Cover own = cover([&](double v) { return log_at(piece, v) + log_factor(piece.ratio_at(v)); });
    result.log = log_add(result.log, own.log_integral);
    result.converges = result.converges && own.converges;
    result.omits_low_peaks = result.omits_low_peaks || own.omits_low_peaks;
    for (Run& run : own.runs) result.parts.push_back({.piece = piece, .run = std::move(run)});
  }
  return result;
}

}  // namespace gdm::plugins::exact
