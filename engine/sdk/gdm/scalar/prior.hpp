#pragma once

// A plain struct as a prior.

#include <gdm/scalar/response.hpp>

namespace gdm::scalar {

template <class D>
class ScalarPrior : public Prior {
 public:
  [[nodiscard, gnu::flatten]] double log_prior(const Values& parameters, std::span<const double> x,
                                               std::size_t /*size*/, Slopes out) const override {
    const Point<D> at = point_at<D>(parameters, 0);
    if (!is_valid<D>(at)) return -infinity;
    const Bounds inside = bounds(parameters);
    Point<D> by_parameter{};
    double sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Curve curve = curve_at(x[i], at, inside);
      sum += curve.value;
      out.first[i] += curve.first;
      out.second[i] += curve.second;
#pragma GCC unroll 16
      for (int p = 0; p < size; ++p) by_parameter[p] += curve.by_parameter[p];
    }
    for (int p = 0; p < size; ++p) out.parameters[p].numbers[0] += by_parameter[p];
    return sum;
  }

  [[nodiscard]] Bounds bounds([[maybe_unused]] const Values& parameters) const override {
    if constexpr (HasBounds<D>) return std::apply(D::bounds, point_at<D>(parameters, 0));
    return bounds_of(D::support);
  }

  [[nodiscard]] std::optional<Kink> kink([[maybe_unused]] const Values& parameters) const override {
    if constexpr (HasKink<D>) return std::apply(D::kink, point_at<D>(parameters, 0));
    return std::nullopt;
  }

 private:
  static constexpr int size = parameter_count<D>;

  struct Curve {
    double value, first, second;
    Point<D> by_parameter;
  };

  static Curve curve_at(double x, const Point<D>& at, [[maybe_unused]] Bounds inside) {
    if constexpr (TakesAnyX<D, Jet<size + 1>>) {
      const Jet<size + 1> jet = [&]<int... P>(std::integer_sequence<int, P...>) __attribute__((always_inline)) {
        return D::log_density(Jet<size + 1>(x, 0), Jet<size + 1>(at[P], P + 1)...);
      }(std::make_integer_sequence<int, size>());
      Curve curve{.value = jet.value, .first = jet.first[0], .second = jet.second[0], .by_parameter = {}};
#pragma GCC unroll 16
      for (int p = 0; p < size; ++p) curve.by_parameter[p] = jet.first[p + 1];
      return curve;
    } else {
      return curve_by_differences(x, at, std::min(x - inside.lower, inside.upper - x) / 500);
    }
  }

  /// Five-point differences. The density's scale is not known, so the step adapts until the log-density changes by
  /// about a thousandth, where the errors of rounding and of truncation are both below 1e-8.
  [[gnu::cold, gnu::noinline]] static Curve curve_by_differences(double x, const Point<D>& at, double longest_step) {
    constexpr int points = 5;
    std::array<double, std::size_t{points} * size> values;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = at[i / points];
    typename ScalarResponse<D>::Columns columns;
    const auto& f = columns[0];
    double step = std::min(longest_step, 1e-3 * (std::abs(x) + 1e-3));
    for (int round = 0;; ++round) {
      step = (x + step) - x;
      const std::array<double, points> nodes = {x - 2 * step, x - step, x, x + step, x + 2 * step};
      ScalarResponse<D>::template jets<ScalarResponse<D>::all>(nodes.data(), points, {values.data(), points}, columns);
      const double change = std::abs(f[1] - f[2]) + std::abs(f[3] - f[2]);
      const double wanted = 1e-3 * std::max(1.0, std::abs(f[2]));
      const double factor = std::isfinite(change) ? std::clamp(std::sqrt(wanted / change), 1e-3, 1e3) : 1e-3;
      if (round == 20 || (factor > 0.7 && (factor < 4 || step > longest_step / 2))) break;
      step = std::min(step * factor, longest_step);
    }
    Curve curve{.value = f[2],
                .first = (8 * (f[3] - f[1]) - (f[4] - f[0])) / (12 * step),
                .second = (16 * (f[3] + f[1]) - (f[4] + f[0]) - 30 * f[2]) / (12 * step * step),
                .by_parameter = {}};
    for (int p = 0; p < size; ++p) {
      const Domain domain = D::parameters[p].domain;
      curve.by_parameter[p] = columns[1 + p][2] / (domain == real ? 1 : domain == unit ? at[p] * (1 - at[p]) : at[p]);
    }
    return curve;
  }
};

}  // namespace gdm::scalar
