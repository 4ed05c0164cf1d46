#pragma once

// What tests of a density's derivatives share.

#include "registry/registry.hpp"
#include "rows.hpp"

namespace gdm::test {

inline Named<Density> density_named(const std::string& name) {
  static const Registry registry;
  return Named<Density>(*registry.find(PluginKind::density, name));
}

inline Layout layout_of(Kind kind, int width, int levels = 1) {
  Layout layout{.columns = {{.name = "x", .kind = kind}}, .levels = levels, .has_parents = levels > 1};
  if (kind == Kind::number) layout.columns.resize(width, layout.columns[0]);
  for (int k = 0; k < width && kind != Kind::number; ++k) layout.columns[0].levels.push_back(std::to_string(k));
  return layout;
}

inline Value value_of(std::vector<double> numbers, Role role = Role::shared) {
  return {.role = role, .size = numbers.size(), .numbers = std::move(numbers)};
}

inline Values zeros_like(Values values) {
  for (Value& value : values) std::ranges::fill(value.numbers, 0);
  return values;
}

/// Expects `slopes` to be the derivatives of `function` by the values that are not fixed, and 0 for the rest.
inline void expect_slopes(const Description& description, const Values& values, const Values& slopes,
                          const std::function<double(const Values&)>& function) {
  constexpr double step = 1e-6;
  for (std::size_t p = 0; p < values.size(); ++p) {
    const std::size_t size = values[p].size;
    const auto side = static_cast<std::size_t>(std::lround(std::sqrt(size)));
    for (std::size_t i = 0; i < values[p].numbers.size(); ++i) {
      const std::size_t mirror =
          description.parameters[p].domain == covariance ? i - i % size + i % side * side + i % size / side : i;
      const auto moved = [&](double by) {
        Values other = values;
        other[p].numbers[i] += by / 2;
        other[p].numbers[mirror] += by / 2;
        return function(other);
      };
      const double expected = values[p].role == Role::fixed ? 0 : (moved(step) - moved(-step)) / (2 * step);
      EXPECT_NEAR(slopes[p].numbers[i], expected, 1e-6 * (1 + std::abs(expected)))
          << description.parameters[p].name << ' ' << i;
    }
  }
}

}  // namespace gdm::test
