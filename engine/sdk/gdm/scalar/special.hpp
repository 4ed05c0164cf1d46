#pragma once

// Forms of the gamma family's terms that keep their digits at counts and shapes of 1e9 and beyond (Loader 2000).

#include <gdm/jet.hpp>

namespace gdm {

/// The error of Stirling's formula, lgamma(x) - (x - 1/2) log x + x - log(2 pi) / 2, or its first or second derivative.
[[gnu::const, gnu::noinline]] inline double stirling_error(double x, int derivative = 0) {
  if (x < 15) {
    if (derivative == 0) return gdm::lgamma(x) - (x - 0.5) * std::log(x) + x - std::log(2 * std::numbers::pi) / 2;
    return derivative == 1 ? digamma(x) - std::log(x) + 0.5 / x : trigamma(x) - (1 + 0.5 / x) / x;
  }
  const double r = 1 / (x * x);
  if (derivative == 0) return (1. / 12 - r * (1. / 360 - r * (1. / 1260 - r * (1. / 1680 - r / 1188)))) / x;
  if (derivative == 1) return -r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r / 132))));
  return r * (1. / 6 - r * (1. / 30 - r * (1. / 42 - r * (1. / 30 - r * 5 / 66)))) / x;
}

template <int N>
Jet<N> stirling_error(const Jet<N>& x) {
  return x.chain(stirling_error(x.value), stirling_error(x.value, 1), stirling_error(x.value, 2));
}

/// log(mean^k exp(-mean) / Gamma(k + 1)), for any k > 0.
template <class K, class T>
auto log_poisson_term(K k, T mean) {
  using std::log;
  const auto ratio = mean / k;
  return k * (log(ratio) - (ratio - 1.0)) - (0.5 * log(2 * std::numbers::pi * k) + stirling_error(k));
}

/// The same for a count, which may be 0.
template <class K, class T>
T log_poisson(K k, T mean) {
  return k < 0.5 ? -mean : log_poisson_term(k, mean);
}

/// log(mean of x) - mean of log x. Where x hardly varies that difference is all rounding, and its series is not.
inline double log_gap(double mean, double variance, double mean_log) {
  const double series = variance / mean / mean / 2;
  return series < 1e-10 ? series : std::log(mean) - mean_log;
}

/// Within 1.5% of the shape k that solves log k - digamma(k) = gap (Minka 2002).
inline double gamma_shape_near(double gap) {
  return (3 - gap + std::sqrt((gap - 3) * (gap - 3) + 24 * gap)) / (12 * gap);
}

}  // namespace gdm
