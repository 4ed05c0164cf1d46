#pragma once

// Forward-mode automatic differentiation to second order.

#include <array>
#include <cmath>
#include <compare>
#include <gdm/description.hpp>
#include <gdm/vector_math.hpp>
#include <numbers>

namespace gdm {

/// log |Gamma(x)|, without the global sign that makes `std::lgamma` unsafe on threads and keeps it inside loops.
[[gnu::const, gnu::noinline]] inline double lgamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

/// The first two derivatives of `lgamma`, for x > 0: the recurrence up to 12, then the asymptotic series
/// (Abramowitz and Stegun 6.3.18 and 6.4.12). Boost.Math's would double the time to compile a plugin.
inline std::array<double, 2> lgamma_derivatives(double x) {
  double first = 0;
  double second = 0;
  for (int step = 0; step < 12 && x < 12; ++step) {
    first -= 1 / x;
    second += 1 / (x * x);
    x += 1;
  }
  const double r = 1 / (x * x);
  first += std::log(x) - 0.5 / x - r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r / 132))));
  second += (1 + 0.5 / x + r * (1. / 6 - r * (1. / 30 - r * (1. / 42 - r * (1. / 30 - r * 5 / 66))))) / x;
  return {first, second};
}

/// Never inlined, so that the compiler can lift them out of a loop over rows.
[[gnu::const, gnu::noinline]] inline double digamma(double x) { return lgamma_derivatives(x)[0]; }
[[gnu::const, gnu::noinline]] inline double trigamma(double x) { return lgamma_derivatives(x)[1]; }

/// A number with its gradient and Hessian by `N` variables. Its loops are unrolled early, so that a loop over rows
/// around them keeps jets in registers and vectorises.
template <int N>
struct Jet {
  static constexpr int pairs = triangle_size(N);

  double value = 0;
  std::array<double, N> first{};
  std::array<double, pairs> second{};

  Jet() = default;
  Jet(double constant) : value(constant) {}
  Jet(double at, int variable) : value(at) { first[variable] = 1; }

  /// f(*this), from f and its derivatives at `value`.
  [[nodiscard, gnu::always_inline]] Jet chain(double f, double df, double ddf) const {
    Jet result = f;
#pragma GCC unroll 16
    for (int i = 0; i < N; ++i) {
      result.first[i] = df * first[i];
#pragma GCC unroll 16
      for (int j = 0; j <= i; ++j) {
        result.second[triangle_index(i, j)] = df * second[triangle_index(i, j)] + ddf * first[i] * first[j];
      }
    }
    return result;
  }

  // Each builds its result number by number: the copy of a whole jet would keep it in memory.
  [[gnu::always_inline]] friend Jet operator+(const Jet& a, double b) {
    Jet result = a * 1.0;
    result.value += b;
    return result;
  }
  [[gnu::always_inline]] friend Jet operator+(const Jet& a, const Jet& b) {
    Jet result = a.value + b.value;
#pragma GCC unroll 16
    for (int i = 0; i < N; ++i) result.first[i] = a.first[i] + b.first[i];
#pragma GCC unroll 16
    for (int i = 0; i < pairs; ++i) result.second[i] = a.second[i] + b.second[i];
    return result;
  }
  [[gnu::always_inline]] friend Jet operator*(const Jet& a, double b) {
    Jet result = a.value * b;
#pragma GCC unroll 16
    for (int i = 0; i < N; ++i) result.first[i] = a.first[i] * b;
#pragma GCC unroll 16
    for (int i = 0; i < pairs; ++i) result.second[i] = a.second[i] * b;
    return result;
  }
  [[gnu::always_inline]] friend Jet operator*(const Jet& a, const Jet& b) {
    Jet result = a.value * b.value;
#pragma GCC unroll 16
    for (int i = 0; i < N; ++i) {
      result.first[i] = a.first[i] * b.value + a.value * b.first[i];
#pragma GCC unroll 16
      for (int j = 0; j <= i; ++j) {
        const auto k = triangle_index(i, j);
        result.second[k] =
            a.second[k] * b.value + a.value * b.second[k] + a.first[i] * b.first[j] + a.first[j] * b.first[i];
      }
    }
    return result;
  }
  friend Jet operator/(double a, const Jet& b) {
    const double r = 1 / b.value;
    return b.chain(r, -r * r, 2 * r * r * r) * a;
  }
  friend Jet operator+(double a, const Jet& b) { return b + a; }
  friend Jet operator*(double a, const Jet& b) { return b * a; }
  friend Jet operator+(const Jet& a) { return a; }
  friend Jet operator-(const Jet& a) { return a * -1.0; }
  friend Jet operator-(const Jet& a, const Jet& b) { return a + -b; }
  friend Jet operator-(const Jet& a, double b) { return a + -b; }
  friend Jet operator-(double a, const Jet& b) { return -b + a; }
  friend Jet operator/(const Jet& a, const Jet& b) { return a * (1.0 / b); }
  friend Jet operator/(const Jet& a, double b) { return a * (1 / b); }
  Jet& operator+=(const Jet& b) { return *this = *this + b; }
  Jet& operator-=(const Jet& b) { return *this = *this - b; }
  Jet& operator*=(const Jet& b) { return *this = *this * b; }
  Jet& operator/=(const Jet& b) { return *this = *this / b; }
  friend std::partial_ordering operator<=>(const Jet& a, const Jet& b) { return a.value <=> b.value; }
  friend bool operator==(const Jet& a, const Jet& b) { return a.value == b.value; }

  friend Jet exp(const Jet& a) {
    const double e = std::exp(a.value);
    return a.chain(e, e, e);
  }
  friend Jet expm1(const Jet& a) {
    const double e = std::exp(a.value);
    return a.chain(std::expm1(a.value), e, e);
  }
  friend Jet log(const Jet& a) {
    const double r = 1 / a.value;
    return a.chain(std::log(a.value), r, -r * r);
  }
  friend Jet log1p(const Jet& a) {
    const double r = 1 / (1 + a.value);
    return a.chain(std::log1p(a.value), r, -r * r);
  }
  friend Jet sqrt(const Jet& a) {
    const double root = std::sqrt(a.value);
    return a.chain(root, 0.5 / root, -0.25 / (root * a.value));
  }
  friend Jet pow(const Jet& a, double b) {
    const double curve = b == 1 ? 0 : b * (b - 1) * std::pow(a.value, b - 2);
    return a.chain(std::pow(a.value, b), b * std::pow(a.value, b - 1), curve);
  }
  friend Jet pow(double a, const Jet& b) { return a == 0 ? Jet(std::pow(a, b.value)) : exp(b * std::log(a)); }
  friend Jet pow(const Jet& a, const Jet& b) { return a.value == 0 ? Jet(std::pow(0, b.value)) : exp(b * log(a)); }
  friend Jet abs(const Jet& a) { return a * (a.value < 0 ? -1.0 : a.value > 0 ? 1.0 : 0.0); }
  friend Jet fabs(const Jet& a) { return abs(a); }
  friend Jet sin(const Jet& a) { return a.chain(std::sin(a.value), std::cos(a.value), -std::sin(a.value)); }
  friend Jet cos(const Jet& a) { return a.chain(std::cos(a.value), -std::sin(a.value), -std::cos(a.value)); }
  friend Jet sinh(const Jet& a) { return a.chain(std::sinh(a.value), std::cosh(a.value), std::sinh(a.value)); }
  friend Jet cosh(const Jet& a) { return a.chain(std::cosh(a.value), std::sinh(a.value), std::cosh(a.value)); }
  friend Jet tanh(const Jet& a) {
    const double t = std::tanh(a.value);
    return a.chain(t, 1 - t * t, -2 * t * (1 - t * t));
  }
  friend Jet atan(const Jet& a) {
    const double r = 1 / (1 + a.value * a.value);
    return a.chain(std::atan(a.value), r, -2 * a.value * r * r);
  }
  friend Jet erfc(const Jet& a) {
    const double slope = -2 * std::numbers::inv_sqrtpi * std::exp(-a.value * a.value);
    return a.chain(std::erfc(a.value), slope, -2 * a.value * slope);
  }
  friend Jet erf(const Jet& a) {
    Jet result = -erfc(a);
    result.value = std::erf(a.value);
    return result;
  }
  friend Jet lgamma(const Jet& a) { return a.chain(gdm::lgamma(a.value), digamma(a.value), trigamma(a.value)); }
};

}  // namespace gdm
