#pragma once

// Newton's method on sufficient statistics, for any mix of learned, shared and fixed parameters. It reads no rows.

#include <gdm/scalar/traits.hpp>

namespace gdm::scalar {

template <class D>
class Maximiser {
 public:
  Maximiser(std::span<const SummaryOf<D>> levels, const Values& values) : levels_(levels) {
    for (int p = 0; p < size; ++p) roles_[p] = values[p].role;
  }

  /// Moves `points`, one for each level, to the maximum. Levenberg's damping grows until a step gains.
  void run(std::vector<Point<D>>& points) const {
    double weight = 0;
    for (const auto& level : levels_) weight += level.x.weight();
    std::vector<Number> here = evaluate(points);
    double damping = 0;
    for (int trial = 0; trial < 500 && damping < 1e15; ++trial) {
      std::vector<Point<D>> next = points;
      const double promise = step(here, damping, next);
      if (promise <= 1e-13 * weight) {  // too flat to test, and safe
        points = next;
        return;
      }
      std::vector<Number> there = promise < infinity ? evaluate(next) : here;
      if (total(there) > total(here)) {
        points = std::move(next);
        here = std::move(there);
        damping /= 10;
      } else {
        damping = std::max(4 * damping, 1e-12);
      }
    }
  }

 private:
  static constexpr int size = parameter_count<D>;
  using Number = Jet<size>;
  /// Newton's equations: minus the Hessian, with the gradient as the last column.
  using System = std::array<std::array<double, size + 1>, size>;

  static double total(const std::vector<Number>& levels) {
    double sum = 0;
    for (const Number& level : levels) sum += level.value;
    return sum;
  }

  /// The derivatives are by coordinates that are 0 at `points`.
  [[nodiscard]] std::vector<Number> evaluate(const std::vector<Point<D>>& points) const {
    std::vector<Number> result;
    for (std::size_t level = 0; level < points.size(); ++level) {
      Point<D, Number> at;
      for (int p = 0; p < size; ++p) at[p] = moved(p, points[level][p], Number(0, p));
      const auto mean = [&](const auto&... parameters) { return D::mean_log_density(levels_[level], parameters...); };
      result.push_back(std::apply(mean, at) * levels_[level].x.weight());
    }
    return result;
  }

  template <class T>
  static T moved(int p, double value, T by) {
    const Domain domain = D::parameters[p].domain;
    if (domain == unit) return from_coordinate(unit, to_coordinate(unit, value) + by);
    return domain == real ? value + by : value * from_coordinate(domain, by);
  }

  /// Gauss-Jordan on the parameters of one role. Returns false unless the curvature is that of a maximum.
  bool eliminate(System& system, Role role) const {
    for (int p = 0; p < size; ++p) {
      if (roles_[p] != role) continue;
      const double pivot = system[p][p];
      if (!(pivot > 0)) return false;
      for (double& cell : system[p]) cell /= pivot;
      for (int q = 0; q < size; ++q) {
        const double factor = q == p ? 0 : system[q][p];
        for (int c = 0; c <= size; ++c) system[q][c] -= factor * system[p][c];
      }
    }
    return true;
  }

  /// Each level's own parameters are eliminated first, so the cost is linear in the levels. Returns the slope along
  /// the step, or infinity if there is no safe step.
  double step(const std::vector<Number>& here, double damping, std::vector<Point<D>>& points) const {
    std::vector<System> own(here.size());
    System shared{};
    for (std::size_t level = 0; level < here.size(); ++level) {
      System& system = own[level];
      for (int p = 0; p < size; ++p) {
        for (int q = 0; q <= p; ++q) system[p][q] = system[q][p] = -here[level].second[triangle_index(p, q)];
        system[p][size] = here[level].first[p];
        system[p][p] += damping * (std::abs(system[p][p]) + std::abs(system[p][size]));
      }
      if (!eliminate(system, Role::learned)) return infinity;
      for (int p = 0; p < size; ++p) std::ranges::transform(shared[p], system[p], shared[p].begin(), std::plus());
    }
    if (!eliminate(shared, Role::shared)) return infinity;
    double slope = 0;
    for (std::size_t level = 0; level < here.size(); ++level) {
      for (int p = 0; p < size; ++p) {
        if (roles_[p] == Role::fixed) continue;
        double by = (roles_[p] == Role::shared ? shared : own[level])[p][size];
        for (int q = 0; q < size && roles_[p] == Role::learned; ++q) {
          if (roles_[q] == Role::shared) by -= own[level][p][q] * shared[q][size];
        }
        points[level][p] = moved(p, points[level][p], by);
        slope += by * here[level].first[p];
        if (D::parameters[p].domain != real && !(std::abs(by) < 8)) return infinity;
      }
    }
    return std::isfinite(slope) ? slope : infinity;
  }

  std::span<const SummaryOf<D>> levels_;
  std::array<Role, size> roles_;
};

/// Starts from `estimate`: of each level alone if all parameters are its own, else of `all` levels together.
template <class D>
void maximise(std::span<const SummaryOf<D>> levels, const SummaryOf<D>& all, Values& values) {
  const bool coupled = has_role(values, Role::shared);
  const auto start_from = [&](const SummaryOf<D>& summary, int level) {
    set_point<D>(values, level, D::estimate(summary));
    if (!is_valid<D>(point_at<D>(values, level))) set_point<D>(values, level, D::estimate(all));
    for (int p = 0; p < parameter_count<D>; ++p) {  // rows without spread can still determine one parameter
      double& value = values[p].at(level)[0];
      if (!contains(D::parameters[p].domain, value)) value = 0.5;
    }
    return point_at<D>(values, level);
  };
  const std::size_t together = coupled ? levels.size() : 1;
  for (std::size_t first = 0; first < levels.size(); first += together) {
    std::vector<Point<D>> points(together, start_from(coupled ? all : levels[first], static_cast<int>(first)));
    Maximiser<D>(levels.subspan(first, together), values).run(points);
    for (std::size_t i = 0; i < together; ++i) set_point<D>(values, static_cast<int>(first + i), points[i]);
  }
}

}  // namespace gdm::scalar
