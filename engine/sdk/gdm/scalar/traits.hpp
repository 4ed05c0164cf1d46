#pragma once

// What the SDK asks of the plain struct that describes a density of one number.

#include <array>
#include <gdm/density.hpp>
#include <gdm/jet.hpp>
#include <gdm/scalar/summary.hpp>
#include <tuple>

namespace gdm {

struct MeanAndVariance {
  double mean, variance;
};

namespace scalar {

/// Counts below this are worked on once in a block, however often they occur.
constexpr int small_counts = 256;

template <class D>
constexpr int parameter_count = std::size(D::parameters);

template <class D, class T = double>
using Point = std::array<T, parameter_count<D>>;

template <class D>
concept HasStatistics = requires { D::statistics(1.0); };

template <class D>
constexpr std::size_t statistic_count() {
  if constexpr (HasStatistics<D>) {
    return std::tuple_size_v<decltype(D::statistics(1.0))>;
  } else {
    return 0;
  }
}

template <class D>
using SummaryOf = Summary<statistic_count<D>()>;

/// `estimate(summary)` returns the parameters of one level, when all of them are learned.
template <class D>
concept EstimatesOneLevel = requires(SummaryOf<D> summary) { D::estimate(summary); };

/// `estimate(summaries, values)` sets all levels, for any roles that `has_estimate(values)` accepts.
template <class D>
concept EstimatesAllLevels = requires(std::span<const SummaryOf<D>> summaries, Values values) {
  D::estimate(summaries, values);
  D::has_estimate(values);
};

/// `mean_log_density(summary, parameters...)`, a template like `log_density`, is its mean over a level's rows up to a
/// constant. The SDK maximises it for any roles, and `estimate(summary)` need then only be a start.
template <class D>
concept HasMeanLogDensity = EstimatesOneLevel<D> && requires { &D::template mean_log_density<double>; };

/// `estimate(rows, values)` sets all levels from the rows themselves, for any roles.
template <class D>
concept EstimatesFromRows = requires(std::span<const KeptRows> rows, Values values) { D::estimate(rows, values); };

/// `bounds(parameters...)` is for a support that depends on the parameters. Those still to be learned arrive as NaN.
template <class D>
concept HasBounds = requires { &D::bounds; };

/// `check(values)` throws `ArgumentError` for roles or fixed values that the parameters' domains do not rule out.
template <class D>
concept HasCheck = requires { &D::check; };

/// `heavy_tails = true` says that the scale shrinks to 0 around tied rows even if a few others lie apart.
template <class D>
concept HasHeavyTails = D::heavy_tails;

/// `cdf(x, parameters...)` is P(X <= x), and `survival(x, parameters...)` P(X > x), for an x inside the support.
template <class D>
concept HasCdf = requires { &D::cdf; };
template <class D>
concept HasSurvival = requires { &D::survival; };

/// `moments(parameters...)` returns a `MeanAndVariance`.
template <class D>
concept HasMoments = requires { &D::moments; };

/// `sample(random, parameters...)` returns one draw.
template <class D>
concept HasSample = requires { &D::sample; };

/// `kink(parameters...)` returns the `Kink` at which the log-density peaks.
template <class D>
concept HasKink = requires { &D::kink; };

/// `information(parameters...)` is Fisher's information about each parameter's coordinate, or NaN where it has no
/// closed form. Regressions then take the parameters as orthogonal, and their standard errors from it.
template <class D>
concept HasInformation = requires { &D::information; };

/// `predicted` is the position of the parameter that a regression usually predicts, 0 by default. The loop for that
/// case works out the other parameters' terms only once.
template <class D>
constexpr int usually_predicted() {
  if constexpr (requires { D::predicted; }) return D::predicted;
  return 0;
}

/// A `log_density` that is a template in x too, with the parameters' type, has exact derivatives as a prior.
template <class D, class T>
concept TakesAnyX = requires { &D::template log_density<T, T>; };

template <class D, class X, class T>
[[gnu::always_inline]] inline auto log_density(const X& x, const Point<D, T>& at) {
  return std::apply([&](const auto&... parameters) { return D::log_density(x, parameters...); }, at);
}

/// The log-density as a function of x alone. A struct whose constant is too involved for the compiler to lift out of
/// a loop over rows returns that function itself, from a template `log_density_at(parameters...)`.
template <class D, class T>
[[gnu::always_inline]] inline auto log_density_at(const Point<D, T>& at) {
  if constexpr (requires { &D::template log_density_at<T>; }) {
    return std::apply(D::template log_density_at<T>, at);
  } else {
    return [at](double x) __attribute__((always_inline)) { return log_density<D>(x, at); };
  }
}

inline bool has_role(const Values& values, Role role) {
  return std::ranges::any_of(values, [&](const Value& value) { return value.role == role; });
}

template <class D>
Point<D> point_at(const Values& values, int level) {
  Point<D> at{};
  for (std::size_t p = 0; p < at.size(); ++p) at[p] = values[p].at(level)[0];
  return at;
}

template <class D>
void set_point(Values& values, int level, const Point<D>& at) {
  for (std::size_t p = 0; p < at.size(); ++p) {
    if (values[p].role != Role::fixed) values[p].at(level)[0] = at[p];
  }
}

template <class D>
bool is_valid(const Point<D>& at) {
  for (std::size_t p = 0; p < at.size(); ++p) {
    if (!contains(D::parameters[p].domain, at[p])) return false;
  }
  if constexpr (HasBounds<D> && D::support != count) {
    const Bounds bounds = std::apply(D::bounds, at);
    return bounds.lower < bounds.upper;
  }
  return true;
}

}  // namespace scalar
}  // namespace gdm
