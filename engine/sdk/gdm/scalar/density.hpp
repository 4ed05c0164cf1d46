#pragma once

// Turns a plain struct with a `log_density` into a whole density plugin.

#include <gdm/scalar/distribution.hpp>
#include <gdm/scalar/prior.hpp>
#include <gdm/scalar/statistics.hpp>

namespace gdm::scalar {

/// A block's counts, with each small one once and the weight of all its rows.
struct DistinctCounts {
  explicit DistinctCounts(const PresentCells& cells) {
    std::array<double, small_counts> tally{};
    const auto keep = [&](double value, double weight) {
      x[size] = value;
      weights[size++] = weight;
    };
    for (int i = 0; i < cells.size; ++i) {
      const double weight = cells.weights != nullptr ? cells.weights[i] : 1;
      if (cells.x[i] < small_counts) {
        tally[static_cast<int>(cells.x[i])] += weight;
      } else {
        keep(cells.x[i], weight);
      }
    }
    for (int value = 0; value < small_counts; ++value) {
      if (tally[value] > 0) keep(value, tally[value]);
    }
  }

  int size = 0;
  std::array<double, block_rows> x;
  std::array<double, block_rows> weights;
};

template <class D>
class ScalarDensity : public Density,
                      public Estimating,
                      public Differentiable,
                      public ScalarResponse<D>,
                      public ScalarPrior<D> {
 public:
  [[nodiscard]] Description describe() const override {
    Description description{.name = D::name, .summary = {}};
    if constexpr (requires { D::summary; }) description.summary = D::summary;
    description.parameters.assign(std::begin(D::parameters), std::end(D::parameters));
    return description;
  }

  [[nodiscard]] Domain support() const override { return D::support; }

  [[nodiscard]] const Density* alternative() const override {
    if constexpr (requires { typename D::Alternative; }) {
      static const ScalarDensity<typename D::Alternative> other;
      return &other;
    }
    return nullptr;
  }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    if constexpr (HasCheck<D>) D::check(values);
    return std::make_unique<ScalarDistribution<D>>(layout, values);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* current) const override {
    if constexpr (HasCheck<D>) D::check(values);
    return std::make_unique<ScalarStatistics<D>>(layout, values, current == nullptr);
  }

  void add_derivatives(const Cells& cells, const Group& group, std::span<const double> coordinates,
                       std::span<double> sums) const override {
    Point<D, Number> at;
    for (int p = 0; p < size; ++p) at[p] = from_coordinate(D::parameters[p].domain, Number(coordinates[p], p));
    const PresentCells present(cells, group, D::support);
    if constexpr (D::support == count) {
      const DistinctCounts distinct(present);
      add_sums(distinct.x.data(), distinct.weights.data(), distinct.size, at, sums);
    } else {
      add_sums(present.x, present.weights, present.size, at, sums);
    }
  }

 private:
  static constexpr int size = parameter_count<D>;
  using Number = Jet<size>;
  using Columns = std::array<std::array<double, block_stride>, 1 + size + triangle_size(size)>;

  static void add_sums(const double* x, const double* weights, int rows, const Point<D, Number>& at,
                       std::span<double> sums) {
    Columns columns;
    differentiate(x, rows, at, columns);
    for (std::size_t c = 0; c < columns.size(); ++c) sums[c] += weighted_sum(columns[c].data(), weights, rows);
    // Where derivatives overflow, as when a scale collapses onto tied rows, an optimiser must not think it has arrived.
    if (!all_inside(real, sums.data(), static_cast<int>(columns.size()))) sums[0] = -infinity;
  }

  [[gnu::flatten]] static void differentiate(const double* __restrict x, int rows, const Point<D, Number> at,
                                             Columns& __restrict columns) {
    const auto curve = log_density_at<D, Number>(at);
    for (int i = 0; i < rows; ++i) {
      const Number jet = curve(x[i]);
      columns[0][i] = jet.value;
#pragma GCC unroll 16
      for (int p = 0; p < size; ++p) columns[1 + p][i] = jet.first[p];
#pragma GCC unroll 16
      for (int p = 0; p < Number::pairs; ++p) columns[1 + size + p][i] = jet.second[p];
    }
  }
};

}  // namespace gdm::scalar
