#pragma once

// A plain struct at given values: its scores, and whichever of probabilities, moments and draws it defines.

#include <gdm/scalar/traits.hpp>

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

  bool probability(const Block& /*block*/, int /*column*/, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    if constexpr (HasCdf<D> || HasSurvival<D>) {
      for (const Group& group : groups) {
        double value = 0;
        for (int i = 0, last = -1; i < group.size; last = group.row(i++)) {
          const int row = group.row(i);
          const bool repeats = last >= 0 && lower[row] == lower[last] && upper[row] == upper[last];
          if (!repeats) value = between(lower[row], upper[row], points_[group.level]);
          out[group.slot][row] = value;
        }
      }
    }
    return HasCdf<D> || HasSurvival<D>;
  }

  bool moments(const Block& /*block*/, int /*column*/, Groups groups, Panel means, Panel variances) const override {
    if constexpr (HasMoments<D>) {
      for (const Group& group : groups) {
        const auto [mean, variance] = std::apply(D::moments, points_[group.level]);
        for (int i = 0; i < group.size; ++i) {
          means[group.slot][group.row(i)] = mean;
          variances[group.slot][group.row(i)] = variance;
        }
      }
    }
    return HasMoments<D>;
  }

  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    if constexpr (HasSample<D>) {
      for (const Group& group : groups) {
        for (int i = 0; i < group.size; ++i) {
          const int row = group.row(i);
          if (block.columns[0].missing(row)) columns[0].numbers[row] = draw(by_row[row], points_[group.level]);
        }
      }
    }
    return HasSample<D>;
  }

 private:
  /// Inlined whole, so that the compiler vectorises the loops and lifts out what depends on the parameters alone.
  [[gnu::flatten]] static void add_scores(const double* __restrict x, bool complete, int size, const Point<D> at,
                                          double* __restrict out) {
    if constexpr (D::support == count) {
      add_scores_of_counts(x, size, at, out);
    } else if (complete && (D::support == real || all_inside(D::support, x, size))) {
      for (int i = 0; i < size; ++i) out[i] += log_density<D>(x[i], at);
    } else {
      // Three loops, since the compiler would turn a choice beside a call into a branch around it.
      std::array<double, block_rows> values;
      for (int i = 0; i < size; ++i) values[i] = contains(D::support, x[i]) ? x[i] : 0.5;
      for (int i = 0; i < size; ++i) values[i] = log_density<D>(values[i], at);
      for (int i = 0; i < size; ++i) out[i] += contains(D::support, x[i]) ? values[i] : outside(x[i]);
    }
  }

  /// Small counts repeat, so each is scored once.
  static void add_scores_of_counts(const double* x, int size, const Point<D>& at, double* out) {
    std::array<double, small_counts + 1> known;
    known.fill(missing_number);
    for (int i = 0; i < size; ++i) {
      if (!contains(count, x[i])) {
        out[i] += outside(x[i]);
        continue;
      }
      double& value = known[static_cast<int>(std::min<double>(x[i], small_counts))];
      if (std::isnan(value) || x[i] >= small_counts) value = log_density<D>(x[i], at);
      out[i] += value;
    }
  }

  static double outside(double x) { return std::isnan(x) ? 0 : -infinity; }

  /// P(X <= x), or P(X > x) if `Upper`. The struct is asked only about an x inside its support.
  template <bool Upper>
  static double tail(double x, const Point<D>& at) {
    if (D::support == count) x = std::floor(x);
    if (x == infinity || !contains(D::support, x)) return (x > 0) == Upper ? 0 : 1;
    if constexpr (Upper) {
      return std::apply([x](auto... parameters) { return D::survival(x, parameters...); }, at);
    } else if constexpr (HasCdf<D>) {
      return std::apply([x](auto... parameters) { return D::cdf(x, parameters...); }, at);
    } else {
      return 1 - tail<true>(x, at);
    }
  }

  static double between(double lower, double upper, const Point<D>& at) {
    if (!(lower < upper)) return 0;
    const double below = tail<false>(lower, at);
    if constexpr (HasSurvival<D>) {
      if (below > 0.5) return std::max(tail<true>(lower, at) - tail<true>(upper, at), 0.0);
    }
    return std::max(tail<false>(upper, at) - below, 0.0);
  }

  /// A draw that rounds to an open end of the support moves just inside it.
  static double draw(Random& random, const Point<D>& at) {
    using Limits = std::numeric_limits<double>;
    const double x = std::apply([&](auto... parameters) { return D::sample(random, parameters...); }, at);
    return std::clamp(x, D::support == positive || D::support == unit ? Limits::min() : Limits::lowest(),
                      D::support == unit ? 1 - Limits::epsilon() / 2 : Limits::max());
  }

  std::vector<Point<D>> points_;
};

}  // namespace gdm::scalar
