// The derivatives of a density of one number, against differences.

#include <fmt/format.h>

#include <gdm/moments.hpp>
#include <gdm/panel_store.hpp>

#include "kit/checks.hpp"

namespace gdm::kit {
namespace {

constexpr int rows_tried = 12;
constexpr auto lost_derivative = "a step of log_density drops the derivatives, by .value, or gives wrong ones to chain";
constexpr auto other_formula =
    "log_density differs between a double and a number that carries derivatives, or from log_density_at";

/// A row's log-density, its gradient by the coordinates, and the triangle of its Hessian.
using Expansion = Numbers (*)(const Point& point, const Numbers& coordinates, double x);

std::size_t expansion_size(const Point& point) { return 1 + point.at.size() + triangle_size(std::ssize(point.at)); }

Numbers expand_summed(const Point& point, const Numbers& coordinates, double x) {
  Numbers sums(expansion_size(point));
  const double weight = 2;
  dynamic_cast<const Differentiable&>(*point.density)
      .add_derivatives({.numbers = &x}, {.size = 1, .weights = &weight}, coordinates, sums);
  for (double& sum : sums) sum /= weight;
  return sums;
}

/// The same for a block of rows, by column.
PanelStore respond(const Point& point, const Numbers& coordinates, std::span<const Row> rows, bool expected) {
  const auto size = static_cast<int>(coordinates.size());
  const MadeBlock made(point.own.layout, rows, 0);
  PanelStore at(size);
  for (int p = 0; p < size; ++p) std::fill_n(at.panel()[p], block_rows, coordinates[p]);
  PanelStore result(static_cast<std::ptrdiff_t>(expansion_size(point)));
  const Panel out = result.panel();
  dynamic_cast<const Response&>(*point.density)
      .differentiate(made.cells[0], made.group.size, {.panel = at.panel(), .width = size},
                     {.order = Order::hessian,
                      .expected = expected,
                      .value = out[0],
                      .first = out.from(1),
                      .second = out.from(1 + size)});
  return result;
}

Numbers expand_response(const Point& point, const Numbers& coordinates, double x) {
  PanelStore columns = respond(point, coordinates, RowList{{x}}, false);
  Numbers result(expansion_size(point));
  for (int c = 0; c < std::ssize(result); ++c) result[c] = columns.panel()[c][0];
  return result;
}

void check_value(const Point& point, double x, double found) {
  const double score = point.own.score({x});
  expect_near(found, score, 1e-9 * (1 + std::abs(score)),
              {.what = "the log-density", .at = point.name(x), .slip = other_formula});
}

void check_expansion(const Point& point, Expansion expand) {
  const auto size = static_cast<int>(point.at.size());
  for (const Row& row : point.rows(rows_tried, 3)) {
    const Numbers here = expand(point, point.coordinates(), row[0]);
    check_value(point, row[0], here[0]);
    for (int p = 0; p < size; ++p) {
      if (point.parameters[p].domain == count) continue;
      const auto check = [&](std::ptrdiff_t derivative, int of, const std::string& what) {
        const auto moved = [&](double step) {
          Numbers coordinates = point.coordinates();
          coordinates[p] += step;
          return expand(point, coordinates, row[0])[of];
        };
        expect_slope(here[derivative], moved, {.what = what, .at = point.name(row[0]), .slip = lost_derivative});
      };
      const char* name = point.parameters[p].name;
      check(1 + p, 0, fmt::format("the derivative by the coordinate of {}", name));
      for (int q = 0; q <= p; ++q) {
        if (point.parameters[q].domain == count) continue;
        check(1 + size + triangle_index(p, q), 1 + q,
              fmt::format("the second derivative by the coordinates of {} and {}", name, point.parameters[q].name));
      }
    }
  }
}

/// Minus the second derivative that Fisher's scoring uses for each parameter; NaN where that is the observed one.
Numbers information_of(const Point& point) {
  const RowList rows = point.rows(rows_tried, 4);
  PanelStore observed = respond(point, point.coordinates(), rows, false);
  PanelStore expected = respond(point, point.coordinates(), rows, true);
  Numbers information;
  for (int p = 0; p < std::ssize(point.at); ++p) {
    const std::ptrdiff_t diagonal = 1 + std::ssize(point.at) + triangle_index(p, p);
    const double* second = expected.panel()[diagonal];
    const bool is_observed = std::equal(second, second + rows_tried, observed.panel()[diagonal]);
    information.push_back(is_observed || point.parameters[p].domain == count ? missing_number : -second[0]);
  }
  return information;
}

/// Fisher's information is the mean square of the gradient.
void check_information(const Point& point) {
  const Numbers information = information_of(point);
  const RowList rows = point.rows(200 * block_rows, 4);
  std::vector<Moments> squares(information.size());
  for (std::size_t start = 0; start < rows.size(); start += block_rows) {
    PanelStore columns = respond(point, point.coordinates(), std::span(rows).subspan(start, block_rows), false);
    for (int p = 0; p < std::ssize(squares); ++p) {
      double* first = columns.panel()[1 + p];
      std::transform(first, first + block_rows, first, [](double slope) { return slope * slope; });
      squares[p].add(first, nullptr, block_rows);
    }
  }
  for (std::size_t p = 0; p < squares.size(); ++p) {
    if (std::isnan(information[p])) continue;
    expect_near(information[p], squares[p].mean(),
                8 * std::sqrt(squares[p].variance() / squares[p].weight()) + 1e-6 * squares[p].mean(),
                {.what = fmt::format("the information about {}", point.parameters[p].name),
                 .at = point.name(),
                 .slip = "information is about the coordinate: a positive parameter's log, a unit one's log-odds"});
  }
}

struct PriorCurve {
  PriorCurve(const Point& point, const Values& values, double x) : by_parameter(values) {
    for (Value& each : by_parameter) each.numbers = {0};
    value =
        dynamic_cast<const Prior&>(*point.density)
            .log_prior(values, {&x, 1}, 1, {.first = {&first, 1}, .second = {&second, 1}, .parameters = by_parameter});
  }

  double value = 0, first = 0, second = 0;
  Values by_parameter;
};

void check_prior(const Point& point) {
  const Values values = point.values();
  const Bounds bounds = dynamic_cast<const Prior&>(*point.density).bounds(values);
  for (const Row& row : point.rows(rows_tried, 5)) {
    const double x = row[0];
    const PriorCurve here(point, values, x);
    check_value(point, x, here.value);
    const auto claim = [&](const std::string& what) {
      return Claim{.what = what, .at = point.name(x), .slip = lost_derivative};
    };
    for (std::size_t p = 0; p < values.size(); ++p) {
      if (point.parameters[p].domain == count) continue;
      const auto moved = [&](double step) {
        Values others = values;
        others[p].numbers[0] += step;
        return PriorCurve(point, others, x).value;
      };
      expect_slope(here.by_parameter[p].numbers[0], moved,
                   claim(fmt::format("the derivative by {}", point.parameters[p].name)));
    }
    // Steps shrink near an end of the support, where the density may have a pole.
    const double unit_step = std::min({1.0, x - bounds.lower, bounds.upper - x});
    const auto along_x = [&](double step) { return PriorCurve(point, values, x + step * unit_step); };
    // The SDK may take these two by differences as well, and its steps grow too long where the density is flat.
    if (std::abs(along_x(0.1).value - along_x(-0.1).value) < 0.01) continue;
    constexpr double by_x = 2e-3;
    expect_slope(
        here.first, [&](double step) { return along_x(step).value / unit_step; }, claim("the derivative by x"), by_x);
    expect_slope(
        here.second * unit_step * unit_step, [&](double step) { return along_x(step).first * unit_step; },
        claim("the second derivative by x"), by_x);
  }
}

void check_kink(const Point& point) {
  const Kink kink = *dynamic_cast<const Prior&>(*point.density).kink(point.values());
  constexpr double step = 1e-7;
  const Numbers y = point.own.scores({{kink.at - step}, {kink.at}, {kink.at + step}});
  if (!std::isfinite(y[0] + y[2])) return;  // it is at an end of the support
  expect_near(kink.slope, (2 * y[1] - y[0] - y[2]) / (2 * step), 1e-4 * (1 + std::abs(kink.slope)),
              {.what = "the slope of the kink",
               .at = point.name(kink.at),
               .slip = "kink gives the corner's place, and half the fall of the slope there"});
}

}  // namespace

void check_derivatives(const Points& points, Verdicts& verdicts) {
  const auto run = [&](const char* name, const std::function<void(const Point&)>& check) {
    return verdicts.run(name, [&] { std::ranges::for_each(points, check); });
  };
  const Density* density = points[0].density;
  if (dynamic_cast<const Differentiable*>(density) != nullptr)
    run("derivatives", [](const Point& point) { check_expansion(point, expand_summed); });
  if (dynamic_cast<const Response*>(density) != nullptr &&
      run("as a response", [](const Point& point) { check_expansion(point, expand_response); }) &&
      !std::ranges::all_of(information_of(points[0]), [](double x) { return std::isnan(x); }))
    run("information", check_information);
  const auto* prior = dynamic_cast<const Prior*>(density);
  if (prior == nullptr || density->support() == count) return;
  run("as a prior", check_prior);
  if (prior->kink(points[0].values())) run("kink", check_kink);
}

}  // namespace gdm::kit
