#pragma once

// Turns a plain struct with a `log_density` into a whole density plugin.

#include <gdm/scalar/statistics.hpp>

namespace gdm::scalar {

template <class D>
class ScalarDistribution final : public Distribution {
 public:
  ScalarDistribution(const Layout& layout, const Values& values) {
    for (int level = 0; level < layout.levels; ++level) points_.push_back(point_at<D>(values, level));
  }

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    const Cells& cells = block.columns[0];
    for (const Group& group : groups) {
      double* out = scores[group.slot];
      if (group.rows == nullptr) {
        add_scores(cells.numbers, cells.complete, group.size, points_[group.level], out);
        continue;
      }
      std::array<double, block_rows> x;
      std::array<double, block_rows> values;
      std::fill_n(values.data(), group.size, 0.0);
      add_scores(group.gather(cells.numbers, x.data()), cells.complete, group.size, points_[group.level],
                 values.data());
      group.add_to(values.data(), out);
    }
  }

 private:
  /// Inlined whole, so that the compiler vectorises the loop and lifts out what depends on the parameters alone.
  [[gnu::flatten]] static void add_scores(const double* __restrict x, bool complete, int size, const Point<D> at,
                                          double* __restrict out) {
    if (complete && D::support == real) {
      for (int i = 0; i < size; ++i) out[i] += log_density<D>(x[i], at);
      return;
    }
    constexpr double inside = D::support == unit ? 0.5 : 1;
    for (int i = 0; i < size; ++i) {
      const bool supported = contains(D::support, x[i]);
      const double value = log_density<D>(supported ? x[i] : inside, at);
      out[i] += supported ? value : std::isnan(x[i]) ? 0 : -infinity;
    }
  }

  std::vector<Point<D>> points_;
};

template <class D>
class ScalarDensity : public Density, public Estimating, public Differentiable {
 public:
  [[nodiscard]] Description describe() const override {
    Description description{.name = D::name, .summary = {}};
    if constexpr (requires { D::summary; }) description.summary = D::summary;
    description.parameters.assign(std::begin(D::parameters), std::end(D::parameters));
    return description;
  }

  [[nodiscard]] Domain support() const override { return D::support; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<ScalarDistribution<D>>(layout, values);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* current) const override {
    return std::make_unique<ScalarStatistics<D>>(layout, values, current == nullptr);
  }

  void add_derivatives(const Cells& cells, const Group& group, std::span<const double> coordinates,
                       std::span<double> sums) const override {
    Point<D, Number> at;
    for (int p = 0; p < size; ++p) at[p] = from_coordinate(D::parameters[p].domain, Number(coordinates[p], p));
    const PresentCells present(cells, group, D::support);
    Columns columns;
    differentiate(present.x, present.size, at, columns);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      sums[c] += weighted_sum(columns[c].data(), present.weights, present.size);
    }
  }

 private:
  static constexpr int size = parameter_count<D>;
  using Number = Jet<size>;
  using Columns = std::array<std::array<double, block_stride>, 1 + size + triangle_size(size)>;

  [[gnu::flatten]] static void differentiate(const double* __restrict x, int rows, const Point<D, Number> at,
                                             Columns& __restrict columns) {
    for (int i = 0; i < rows; ++i) {
      const Number jet = log_density<D>(x[i], at);
      columns[0][i] = jet.value;
      for (int p = 0; p < size; ++p) columns[1 + p][i] = jet.first[p];
      for (int p = 0; p < triangle_size(size); ++p) columns[1 + size + p][i] = jet.second[p];
    }
  }
};

template <HasMode D>
class ScalarPrior final : public ScalarDensity<D>, public Prior {
 public:
  [[nodiscard]] double mode(std::span<const double> parameters) const override {
    return std::apply(D::mode, point(parameters));
  }

  void log_prior(std::span<const double> parameters, std::span<const double> x, std::span<Curve> out) const override {
    const Point<D> at = point(parameters);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Jet<1> jet = log_density<D>(Jet<1>(x[i], 0), at);
      out[i] = {.value = jet.value, .first = jet.first[0], .second = jet.second[0]};
    }
  }

 private:
  static Point<D> point(std::span<const double> parameters) {
    Point<D> at{};
    std::ranges::copy(parameters, at.begin());
    return at;
  }
};

}  // namespace gdm::scalar
