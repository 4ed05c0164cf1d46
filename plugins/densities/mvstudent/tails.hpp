#pragma once

// How a Student density falls off, for a row with k cells present at the squared distance d from the location.

#include <gdm/scalar/special.hpp>
#include <vector>

namespace gdm::plugins {

/// The expected multiple of the row's precision, which is also -2 times the log-density's derivative by d.
inline double row_precision(double df, int k, double d) { return (df + k) / (df + d); }

/// It remembers the gamma functions for the last df at each k.
class StudentTails {
 public:
  explicit StudentTails(std::size_t columns) : excesses_(columns + 1) {}

  /// The log-density, less that of the normal at its peak.
  double log_ratio(double df, int k, double d) { return excess(df, k).value - (df + k) / 2 * std::log1p(d / df); }

  double by_df(double df, int k, double d) {
    return excess(df, k).by_df + (row_precision(df, k, d) * d / df - std::log1p(d / df)) / 2;
  }

 private:
  /// log(Gamma(a + b) / (Gamma(a) a^b)) with a = df / 2 and b = k / 2, which tends to 0 as df grows. The logarithms of
  /// the gammas would then cancel, so it is written with the errors of Stirling's formula.
  struct Excess {
    double df = missing_number;
    double value = 0;
    double by_df = 0;
  };

  const Excess& excess(double df, int k) {
    if (excesses_[k].df == df) return excesses_[k];
    const double a = df / 2;
    const double b = k / 2.0;
    const double log = std::log1p(b / a);
    return excesses_[k] = {
               .df = df,
               .value = (a + b - 0.5) * log - b + (stirling_error(a + b) - stirling_error(a)),
               .by_df = (log - b / a * (1 - 0.5 / (a + b)) + (stirling_error(a + b, 1) - stirling_error(a, 1))) / 2};
  }

  std::vector<Excess> excesses_;  // by k
};

}  // namespace gdm::plugins
