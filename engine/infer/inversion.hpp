#pragma once

#include <gdm/block.hpp>
#include <gdm/domain.hpp>

namespace gdm {

/// The search for the least x with cdf(x) >= share, one step at a time, so that many rows can take theirs together.
/// It follows secants on the scale where a normal's cdf is a line, within a bracket.
class QuantileSearch {
 public:
  QuantileSearch() = default;
  /// The mean and the sd are only guesses, and need not be finite.
  QuantileSearch(double share, double mean, double sd, Domain support);

  [[nodiscard]] bool done() const { return done_; }
  /// Where the cdf is wanted next; once done, the answer, or NaN if no finite x is one.
  [[nodiscard]] double x() const { return x_ + 0; }  // never -0
  void take(double cdf);

 private:
  [[nodiscard]] double safeguard(double proposal);

  double share_ = 0;
  double target_ = 0;  // the share, on the normal's scale
  Domain support_ = real;
  double step_ = 1;
  double x_ = missing_number;
  double low_ = -infinity;  // cdf(low) < share <= cdf(high)
  double high_ = infinity;
  double last_x_ = 0;
  double last_gap_ = infinity;
  int steps_ = 0;
  bool done_ = true;
};

double normal_quantile(double share);

}  // namespace gdm
