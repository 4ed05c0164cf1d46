#pragma once

// The trapezoid rule over the whole line. For a smooth function that dies away, its error falls exponentially with
// the number of points (Trefethen and Weideman 2014).

#include <functional>
#include <span>
#include <vector>

namespace gdm::plugins::exact {

/// How far the logarithm of a function falls before the rest is left out.
constexpr double negligible_depth = 40;

/// Evenly spaced points, with the logarithm of a function at each.
struct Run {
  double first = 0;
  double step = 0;
  std::vector<double> logs;

  [[nodiscard]] double at(std::size_t index) const { return first + step * static_cast<double>(index); }
  [[nodiscard]] double last() const { return at(logs.size() - 1); }
};

struct Cover {
  std::vector<Run> runs;  // in rising order
  double log_integral = 0;
  bool converges = true;         // if not, there are no runs, and `log_integral` is the highest logarithm seen
  bool omits_low_peaks = false;  // each of them negligible
};

/// Integrates exp(`log_of`), whose peaks may be of any width but are at least about 1 apart, and lie within 250 of 0.
Cover cover(const std::function<double(double)>& log_of);

/// Whether the sum of these terms of a trapezoid rule is good to about `tolerance` cubed, as every third term alone
/// gives it to `tolerance`.
bool is_resolved(std::span<const double> terms, double tolerance);

double log_add(double a, double b);

}  // namespace gdm::plugins::exact
