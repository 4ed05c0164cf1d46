// The log-density of one number, and the closed forms that must follow from it.

#include <fmt/format.h>

#include "kit/checks.hpp"
#include "model/quadrature.hpp"

namespace gdm::kit {
namespace {

void check_values(const Point& point) {
  const Domain support = point.density->support();
  for (int k = -48; k <= 48; ++k) {
    const double x = support == count  ? k + 48
                     : support == unit ? from_coordinate(unit, k / 7.0)
                     : support == real ? std::sinh(k / 11.0)
                                       : std::exp(k / 11.0);
    if (!std::isnan(point.own.score({x}))) continue;
    throw Failure{.expected = "a number, or -infinity",
                  .found = "NaN",
                  .at = point.name(x),
                  .slip = "the log or root of a negative number; narrow the support or a domain, or return -infinity"};
  }
}

void check_mass(const Point& point) {
  if (point.is_periodic() &&
      !(point.own.probability(0, 1) && point.own.moments() && !point.own.draws({missing_number}, 1, 0).empty())) {
    throw Failure{.expected = "a cdf, moments and sample, which say which turn of an angle is meant",
                  .found = "a log_density that repeats every 2 pi, without all three",
                  .at = point.name(),
                  .slip = "add them, or return -infinity outside one turn"};
  }
  const double mass = mass_of(*point.by_quadrature().distribution, point.density->support());
  if (point.has_long_tail(0) && mass < 1) return;
  std::string slip = "log_density lacks its normalising term, or the support is wrong";
  if (mass > 0 && mass < 1e30)
    slip += fmt::format("; here it is too {} by {:.6g}", mass > 1 ? "high" : "low", std::abs(std::log(mass)));
  expect_near(mass, 1, 1e-6, {.what = "the total mass", .at = point.name(), .slip = slip});
}

/// An author's `cdf` answers up to the median, and any `survival` beyond it.
void check_tail(const Point& point, bool upper) {
  const Probe expected = point.by_quadrature();
  for (const Row& row : point.rows(200, 1)) {
    const double x = row[0];
    const Bounds tail = upper ? Bounds{.lower = x} : Bounds{.upper = x};
    expect_near(*point.own.probability(tail.lower, tail.upper), *expected.probability(tail.lower, tail.upper), 1e-6,
                {.what = upper ? "P(X > x)" : "P(X <= x)",
                 .at = point.name(x),
                 .slip = upper ? "survival must be 1 - cdf; for counts, it leaves out x itself"
                               : "cdf reads a parameter otherwise than log_density does; for counts, it includes x"});
  }
}

void check_moments(const Point& point) {
  if (point.has_long_tail(2)) return;
  const Spread found = *point.own.moments();
  const Spread expected = *point.by_quadrature().moments();
  const double sd = std::isfinite(expected.variance) ? std::sqrt(expected.variance) : 1;
  constexpr auto slip =
      "moments gives the mean and the variance, not the sd: infinity if one diverges, NaN if undefined";
  expect_near(found.mean, expected.mean, 1e-5 * (std::abs(expected.mean) + sd),
              {.what = "the mean", .at = point.name(), .slip = slip});
  expect_near(found.variance, expected.variance, 1e-4 * sd * sd,
              {.what = "the variance", .at = point.name(), .slip = slip});
}

/// By the inequality of Dvoretzky, Kiefer and Wolfowitz, right draws fail less than once in 1e9 seeds.
void check_draws(const Point& point) {
  constexpr int size = 50000;
  const double tolerance = std::sqrt(std::log(2e9) / (2 * size));
  constexpr auto slip = "sample reads a parameter otherwise than log_density does, such as a rate for a scale";
  const Domain support = point.density->support();
  const Probe source{.layout = point.own.layout,
                     .distribution = complete_by_quadrature(point.own.distribution, support)};
  const RowList rows = source.draws({missing_number}, size, 2);
  Numbers draws;
  for (const Row& row : rows) {
    draws.push_back(row[0]);
    if (contains(support, row[0])) continue;
    throw Failure{.expected = fmt::format("a draw that is {}", describe(support)),
                  .found = fmt::format("{:.9g}", row[0]),
                  .at = point.name(),
                  .slip = slip};
  }
  const RowList again = source.draws({missing_number}, 1, 2);
  expect_near(again[0][0], draws[0], 0,
              {.what = "the draw from the same seed", .at = point.name(), .slip = "sample has a generator of its own"});
  std::ranges::sort(draws);
  const Probe expected = point.by_quadrature();
  for (const Row& row : point.rows(200, 1)) {
    const auto below = static_cast<double>(std::ranges::upper_bound(draws, row[0]) - draws.begin());
    expect_near(below / size, *expected.probability(-infinity, row[0]), tolerance,
                {.what = "the share of draws up to x", .at = point.name(row[0]), .slip = slip});
  }
}

}  // namespace

Points check_formula(const Density& density, Verdicts& verdicts) {
  Points points;
  const bool is_sound = verdicts.run("values", [&] {
    points = Point::examples(density);
    if (points.empty()) throw Skip{"the density refuses all the parameters that the battery tries"};
    std::ranges::for_each(points, check_values);
  }) && verdicts.run("normalisation", [&] { std::ranges::for_each(points, check_mass); });
  std::erase_if(points, [&](const Point& point) { return !is_sound || point.has_long_tail(0); });
  if (points.empty()) verdicts.run("the rest", [] { throw Skip{"they need a log_density that integrates to 1"}; });
  return points;
}

void check_closed_forms(const Points& points, Verdicts& verdicts) {
  const auto check_tails = [&](bool upper) {
    for (const Point& point : points) check_tail(point, upper);
  };
  const Probe& first = points[0].own;
  if (first.probability(0, 1) && verdicts.run("cdf", [&] { check_tails(false); }))
    verdicts.run("survival", [&] { check_tails(true); });
  if (first.moments()) verdicts.run("moments", [&] { std::ranges::for_each(points, check_moments); });
  verdicts.run("draws", [&] { std::ranges::for_each(points, check_draws); });
}

}  // namespace gdm::kit
