#pragma once

// A plain struct as the response of a regression.

#include <gdm/scalar/traits.hpp>

namespace gdm::scalar {

template <class D>
class ScalarResponse : public Response {
 public:
  static constexpr int size = parameter_count<D>;
  /// Values, then first derivatives, then the triangle of second ones.
  using Columns = std::array<std::array<double, block_stride>, 1 + size + triangle_size(size)>;

  void differentiate(const Cells& cells, int rows, RowCoordinates at, const Derivatives& out) const override {
    std::array<double, block_rows> inside;
    const double* x = cells.numbers;
    if (!cells.complete || D::support != real) {
      for (int i = 0; i < rows; ++i) inside[i] = contains(D::support, x[i]) ? x[i] : D::support == count ? 0 : 0.5;
      x = inside.data();
    }
    constexpr unsigned usual = 1U << usually_predicted<D>();
    const bool is_usual = (at.varying & all & ~usual) == 0;
    for (int p = 0; p < size; ++p) to_values(p, at.panel[p], (at.varying >> p & 1) != 0 ? rows : 1, rows);
    if (out.order == Order::value) return score(x, rows, at.panel, is_usual, out.value);

    Columns columns;
    is_usual ? jets<usual>(x, rows, at.panel, columns) : jets<all>(x, rows, at.panel, columns);
    if constexpr (HasInformation<D>) {
      if (out.expected && out.order >= Order::diagonal) expect(rows, at.panel, is_usual, columns);
    }
    std::copy_n(columns[0].data(), rows, out.value);
    for (int p = 0; p < size; ++p) {
      std::copy_n(columns[1 + p].data(), rows, out.first[p]);
      for (int q = out.order == Order::hessian ? 0 : p; q <= p && out.order >= Order::diagonal; ++q) {
        const auto pair = triangle_index(p, q);
        std::copy_n(columns[1 + size + pair].data(), rows, out.second[out.order == Order::hessian ? pair : p]);
      }
    }
  }

  [[nodiscard]] std::optional<int> dispersion() const override {
    if constexpr (requires { D::dispersion; }) return D::dispersion;
    return std::nullopt;
  }

  static constexpr unsigned all = (1U << size) - 1;

  /// From the parameters' values, of which only those in `Varying` are read past the first row.
  template <unsigned Varying>
  [[gnu::flatten, gnu::noinline]] static void jets(const double* __restrict x, int rows, Panel values,
                                                   Columns& __restrict columns) {
    const Point<D> first = point_in<0>(values, 0, {});
    for (int i = 0; i < rows; ++i) {
      const Point<D> row = point_in<Varying>(values, i, first);
      // An array of jets would stay in memory, and the loop would not vectorise.
      const Jet<size> jet = [&]<int... P>(std::integer_sequence<int, P...>) __attribute__((always_inline)) {
        return D::log_density(x[i], variable(P, row[P])...);
      }(std::make_integer_sequence<int, size>());
      columns[0][i] = jet.value;
#pragma GCC unroll 16
      for (int p = 0; p < size; ++p) columns[1 + p][i] = jet.first[p];
#pragma GCC unroll 16
      for (int p = 0; p < Jet<size>::pairs; ++p) columns[1 + size + p][i] = jet.second[p];
    }
  }

 private:
  /// Replaces the first `distinct` coordinates by values, and repeats the last of them up to `rows`.
  [[gnu::noinline]] static void to_values(int p, double* __restrict column, int distinct, int rows) {
    const Domain domain = D::parameters[p].domain;
    if (domain == real || rows == 0) return;
    for (int i = 0; i < distinct; ++i) column[i] = std::exp(domain == unit ? -column[i] : column[i]);
    for (int i = 0; i < distinct && domain == unit; ++i) column[i] = 1 / (1 + column[i]);
    for (int i = 0; i < distinct && domain == count; ++i) column[i] = std::nearbyint(column[i]);
    std::fill(column + distinct, column + rows, column[distinct - 1]);
  }

  /// A parameter's value, with its derivatives by its coordinate.
  [[gnu::always_inline]] static Jet<size> variable(int p, double value) {
    const Domain domain = D::parameters[p].domain;
    const double slope = domain == real ? 1 : domain == unit ? value * (1 - value) : domain == count ? 0 : value;
    Jet<size> jet = value;
    jet.first[p] = slope;
    jet.second[triangle_index(p, p)] = domain == real ? 0 : domain == unit ? slope * (1 - 2 * value) : slope;
    return jet;
  }

  /// With `Varying` of 0, all of a row's parameters.
  template <unsigned Varying>
  [[gnu::always_inline]] static Point<D> point_in(Panel values, int row, Point<D> rest) {
#pragma GCC unroll 16
    for (int p = 0; p < size; ++p) rest[p] = Varying == 0 || (Varying >> p & 1) != 0 ? values[p][row] : rest[p];
    return rest;
  }

  [[gnu::flatten]] static void score(const double* __restrict x, int rows, Panel values, bool is_usual,
                                     double* __restrict out) {
    const Point<D> first = point_in<0>(values, 0, {});
    if (is_usual && size > 1) {
      for (int i = 0; i < rows; ++i)
        out[i] = log_density<D>(x[i], point_in<1U << usually_predicted<D>()>(values, i, first));
    } else {
      for (int i = 0; i < rows; ++i) out[i] = log_density<D>(x[i], point_in<all>(values, i, first));
    }
  }

  [[gnu::flatten]] static void expect(int rows, Panel values, bool is_usual, Columns& __restrict columns) {
    const Point<D> first = point_in<0>(values, 0, {});
    const auto set = [&](int i, const Point<D>& at) {
      const Point<D> information = std::apply(D::information, at);
      for (int p = 0; p < size; ++p) {
        for (int q = 0; q < p; ++q) columns[1 + size + triangle_index(p, q)][i] = 0;
        double& second = columns[1 + size + triangle_index(p, p)][i];
        second = std::isnan(information[p]) ? second : -information[p];
      }
    };
    for (int i = 0; i < rows && is_usual; ++i) set(i, point_in<1U << usually_predicted<D>()>(values, i, first));
    for (int i = 0; i < rows && !is_usual; ++i) set(i, point_in<all>(values, i, first));
  }
};

}  // namespace gdm::scalar
