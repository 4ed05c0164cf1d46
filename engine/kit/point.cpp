#include "kit/point.hpp"

#include <fmt/format.h>

#include <numbers>

#include "model/quadrature.hpp"

namespace gdm::kit {
namespace {

constexpr double turn = 2 * std::numbers::pi;

class ScoreOnly final : public Distribution {
 public:
  ScoreOnly(std::shared_ptr<const Distribution> inner, Bounds window) : inner_(std::move(inner)), window_(window) {}

  void score(const Block& block, Groups groups, Panel scores, Need need) const override {
    inner_->score(block, groups, scores, need);
    for (int row = 0; row < block.rows; ++row) {
      const double x = block.columns[0].numbers[row];
      if (x < window_.lower || x > window_.upper) scores[0][row] = -infinity;
    }
  }

 private:
  std::shared_ptr<const Distribution> inner_;
  Bounds window_;
};

/// The turn that starts where the plugin's own distribution function does.
Bounds turn_of(const Probe& own) {
  Bounds search{.lower = -100, .upper = 100};
  for (int step = 0; step < 60; ++step) {
    const double middle = (search.lower + search.upper) / 2;
    (own.probability(-infinity, middle).value_or(1) > 0 ? search.upper : search.lower) = middle;
  }
  return {.lower = search.lower, .upper = search.lower + turn};
}

/// None is 0 or 1, or equals its neighbour, where a slip could hide. They rise with `position` in some sets and fall
/// in others, since a density may need either order.
double example(Domain domain, int set, int position) {
  struct Ramp {
    double first, step;
  };
  using Sets = std::array<Ramp, 4>;
  const Sets ramps = domain == count  ? Sets{{{12, 7}, {3, 2}, {40, -9}, {7, 4}}}
                     : domain == unit ? Sets{{{0.23, 0.15}, {0.81, -0.17}, {0.06, 0.11}, {0.57, -0.09}}}
                     : domain == real ? Sets{{{0.7, 1.5}, {-1.3, 0.55}, {0.45, -0.17}, {3.4, -1.6}}}
                                      : Sets{{{2.6, 1.55}, {0.7, 0.45}, {7.3, -1.45}, {1.7, -0.35}}};
  constexpr int longest_ramp = 4;
  return std::round(100 * (ramps[set].first + ramps[set].step * (position % longest_ramp))) / 100;
}

}  // namespace

Point::Point(const Density& plugin, Numbers values)
    : density(&plugin), parameters(plugin.describe().parameters), at(std::move(values)) {
  own.layout.columns = {{.name = "x"}};
  own.distribution = plugin.bind(own.layout, this->values());
}

std::vector<Point> Point::examples(const Density& plugin) {
  std::vector<Point> points;
  const auto* prior = dynamic_cast<const Prior*>(&plugin);
  for (int set = 0; set < 4; ++set) {
    Numbers values;
    for (const Parameter& parameter : plugin.describe().parameters)
      values.push_back(example(parameter.domain, set, static_cast<int>(values.size())));
    try {
      Point point(plugin, values);
      const Bounds bounds = prior != nullptr ? prior->bounds(point.values()) : Bounds();
      if (bounds.lower < bounds.upper) points.push_back(std::move(point));
    } catch (const ArgumentError&) {
      continue;
    }
  }
  return points;
}

Values Point::values() const {
  Values result;
  for (const double value : at) result.push_back({.role = Role::fixed, .numbers = {value}});
  return result;
}

Numbers Point::coordinates() const {
  Numbers result;
  for (std::size_t p = 0; p < at.size(); ++p) result.push_back(to_coordinate(parameters[p].domain, at[p]));
  return result;
}

std::string Point::name() const {
  std::string text;
  for (std::size_t p = 0; p < at.size(); ++p)
    text += fmt::format("{}{} = {:.6g}", p > 0 ? ", " : "", parameters[p].name, at[p]);
  return text;
}

std::string Point::name(double x) const { return fmt::format("x = {:.6g}, {}", x, name()); }

bool Point::is_periodic() const {
  return density->support() == real && std::ranges::all_of(std::array{-20.1, 0.3, 2.2, 17.4}, [&](double x) {
           return std::abs(own.score({x}) - own.score({x + turn})) < 1e-9;
         });
}

Probe Point::by_quadrature() const {
  const auto bare = std::make_shared<ScoreOnly>(own.distribution, is_periodic() ? turn_of(own) : Bounds());
  return {.layout = own.layout, .distribution = complete_by_quadrature(bare, density->support())};
}

RowList Point::rows(int size, std::uint64_t seed) const { return by_quadrature().draws({missing_number}, size, seed); }

bool Point::has_long_tail(int power) const {
  constexpr double far = 5e5;
  return density->support() == count && std::exp(own.score({far})) * std::pow(far, power + 1) > 1e-9;
}

}  // namespace gdm::kit
