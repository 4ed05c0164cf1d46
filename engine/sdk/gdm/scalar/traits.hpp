#pragma once

// What the SDK asks of the plain struct that describes a density of one number.

#include <array>
#include <gdm/density.hpp>
#include <gdm/jet.hpp>
#include <gdm/moments.hpp>
#include <tuple>

namespace gdm {

/// What is known of the rows at one level: the moments of x, and of each value that `statistics(x)` returns.
template <std::size_t Extra = 0>
struct Summary {
  Moments x;
  std::array<Moments, Extra> statistics;
};

namespace scalar {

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

/// `mode(parameters...)`, with a `log_density` that is a template in x too, makes a density a prior.
template <class D>
concept HasMode = requires { &D::mode; };

template <class D, class X, class T>
[[gnu::always_inline]] inline auto log_density(const X& x, const Point<D, T>& at) {
  return std::apply([&](const auto&... parameters) { return D::log_density(x, parameters...); }, at);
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
  return true;
}

}  // namespace scalar
}  // namespace gdm
