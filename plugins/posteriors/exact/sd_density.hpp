#pragma once

// The posterior density of a normal's sd, under any prior. An sd is given as its ratio to the regressions' scale.

#include <gdm/conjugate.hpp>

#include "regression.hpp"
#include "trapezoid.hpp"

namespace gdm::plugins::exact {

/// An interval on which the density is smooth, stretched over the whole line. Away from its ends, v is log(ratio).
struct Piece {
  double lower, upper;

  [[nodiscard]] double ratio_at(double v) const;
  [[nodiscard]] double log_slope_at(double v) const;
};

/// The integral of the density times some factor.
struct SdIntegral {
  struct Part {
    Piece piece;
    Run run;
  };

  std::vector<Part> parts;  // in rising order
  double log = -infinity;
  bool converges = true;
  bool omits_low_peaks = false;
};

class SdDensity {
 public:
  SdDensity(SdLikelihood likelihood, FixedPrior prior, double scale);

  /// The density of v, up to a constant.
  [[nodiscard]] double log_at(const Piece& piece, double v) const;
  /// `log_factor` takes a ratio.
  [[nodiscard]] SdIntegral integrate(const std::function<double(double)>& log_factor) const;

 private:
  SdLikelihood likelihood_;
  FixedPrior prior_;
  double scale_;
  Bounds bounds_ = {.lower = 0};
  std::vector<Piece> pieces_;
};

}  // namespace gdm::plugins::exact
