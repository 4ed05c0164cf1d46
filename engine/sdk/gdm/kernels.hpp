#pragma once

// The matrix products over a block that dense models spend their time in. Eigen's general product packs its
// operands first, which at these sizes costs as much as the arithmetic; these work on Eigen's vectors in place.
// Operands are padded with zeros to `padded(rows)`.

#include <Eigen/Core>
#include <algorithm>
#include <gdm/panel_store.hpp>

namespace gdm {

constexpr int lanes = Eigen::internal::packet_traits<double>::size;
using Lanes = Eigen::Array<double, lanes, 1>;

namespace kernel {

inline Lanes load(const double* from) { return Eigen::Map<const Lanes>(from); }

/// Calls `tile.operator()<N>(first)` over [0, count), with N = `Most` while it fits and then with the remainder.
template <int Most, class Tile>
[[gnu::always_inline]] inline void in_tiles(int count, const Tile& tile, int first = 0) {
  for (; first + Most <= count; first += Most) tile.template operator()<Most>(first);
  if constexpr (Most > 1) {
    if (first < count) in_tiles<Most - 1>(count, tile, first);
  }
}

/// sums[v][k] = bias[k] + the sum over j of weights[j * stride + k] * x[j], for `Width` vectors of rows from `row` on.
template <int Width, int Outputs>
[[gnu::always_inline]] inline void multiply_tile(Panel x, int inputs, int row, const double* weights,
                                                 std::ptrdiff_t stride, const double* bias,
                                                 Lanes (&sums)[Width][Outputs]) {
  for (int v = 0; v < Width; ++v) {
    for (int k = 0; k < Outputs; ++k) sums[v][k].setConstant(bias[k]);
  }
  for (int j = 0; j < inputs; ++j) {
    Lanes cells[Width];
    for (int v = 0; v < Width; ++v) cells[v] = load(x[j] + row + v * lanes);
    for (int k = 0; k < Outputs; ++k) {
      for (int v = 0; v < Width; ++v) sums[v][k] += cells[v] * weights[j * stride + k];
    }
  }
}

template <int Outputs>
[[gnu::flatten]] void multiply_outputs(Panel x, int inputs, int rows, const double* weights, std::ptrdiff_t stride,
                                       const double* bias, Panel out) {
  constexpr int width = Outputs <= 2 ? 4 : 2;
  for (int row = 0; row < padded(rows); row += width * lanes) {
    Lanes sums[width][Outputs];
    multiply_tile(x, inputs, row, weights, stride, bias, sums);
    for (int v = 0; v < width; ++v) {
      for (int k = 0; k < Outputs; ++k) Eigen::Map<Lanes>(out[k] + row + v * lanes) = sums[v][k];
    }
  }
}

template <int Left, int Right>
[[gnu::flatten]] void dot_tile(Panel a, Panel b, int rows, double* out, std::ptrdiff_t stride) {
  Lanes sums[Left][Right];
  for (int i = 0; i < Left; ++i) {
    for (int j = 0; j < Right; ++j) sums[i][j].setZero();
  }
  for (int row = 0; row < rows; row += lanes) {
    Lanes left[Left];
    for (int i = 0; i < Left; ++i) left[i] = load(a[i] + row);
    for (int j = 0; j < Right; ++j) {
      const Lanes right = load(b[j] + row);
      for (int i = 0; i < Left; ++i) sums[i][j] += left[i] * right;
    }
  }
  for (int i = 0; i < Left; ++i) {
    for (int j = 0; j < Right; ++j) out[i * stride + j] += sums[i][j].sum();
  }
}

}  // namespace kernel

/// Writes a group's values of `column` less `centre`, side by side and padded.
inline void subtract_column(const double* column, const Group& group, double centre, double* __restrict out) {
  if (group.rows == nullptr) {
    for (int i = 0; i < group.size; ++i) out[i] = column[i] - centre;
  } else {
    for (int i = 0; i < group.size; ++i) out[i] = column[group.rows[i]] - centre;
  }
  std::fill(out + group.size, out + padded(group.size), 0.0);
}

/// out[k] = bias[k] + the sum over j of weights[j * outputs + k] * x[j]
inline void multiply(Panel x, int inputs, int rows, const double* weights, const double* bias, int outputs, Panel out) {
  kernel::in_tiles<6>(outputs, [&]<int N>(int first) {
    kernel::multiply_outputs<N>(x, inputs, rows, weights + first, outputs, bias + first, out.from(first));
  });
}

/// A lower triangular matrix L, stored in the order in which it is read.
class Triangular {
 public:
  Triangular() = default;
  explicit Triangular(const Eigen::MatrixXd& lower) : size_(static_cast<int>(lower.rows())) {
    for (int end = first_end(); end <= size_; end += tile) {
      for (int j = 0; j < end; ++j) {
        for (int k = end - tile; k < end; ++k) weights_.push_back(k >= j ? lower(k, j) : 0);
      }
    }
  }

  /// out = |L x + bias|^2
  [[gnu::flatten]] void squares(Panel x, int rows, const double* bias, double* out) const {
    double first_bias[tile] = {};
    std::copy_n(bias, std::min(first_end(), size_), first_bias + tile - first_end());
    for (int row = 0; row < rows; row += 2 * lanes) {
      Lanes totals[2] = {Lanes::Zero(), Lanes::Zero()};
      const double* weights = weights_.data();
      for (int end = first_end(); end <= size_; weights += static_cast<std::ptrdiff_t>(end) * tile, end += tile) {
        Lanes sums[2][tile];
        kernel::multiply_tile(x, end, row, weights, tile, end <= tile ? first_bias : bias + end - tile, sums);
        for (int v = 0; v < 2; ++v) {
          for (int k = 0; k < tile; ++k) totals[v] += sums[v][k].square();
        }
      }
      for (int v = 0; v < 2; ++v) Eigen::Map<Lanes>(out + row + v * lanes) = totals[v];
    }
  }

 private:
  static constexpr int tile = 5;  // rows of L; the first tile, which is the cheapest, is the one padded with zeros

  [[nodiscard]] int first_end() const { return (size_ + tile - 1) % tile + 1; }

  int size_ = 0;
  std::vector<double> weights_;
};

enum class Part : std::uint8_t { whole, lower };

/// out[i * stride + j] += the dot product of a[i] and b[j]. With `Part::lower`, only entries with j <= i are valid.
inline void add_dots(Panel a, int a_columns, Panel b, int b_columns, int rows, double* out, std::ptrdiff_t stride,
                     Part part = Part::whole) {
  constexpr int cached = 96;  // columns of b that stay in the second-level cache
  for (int from = 0; from < b_columns; from += cached) {
    kernel::in_tiles<3>(a_columns, [&]<int Left>(int i) {
      const int to = std::min({from + cached, b_columns, part == Part::lower ? i + Left : b_columns});
      const auto tile = [&]<int Right>(int j) {
        kernel::dot_tile<Left, Right>(a.from(i), b.from(j), rows, out + i * stride + j, stride);
      };
      kernel::in_tiles<4>(to, tile, from);
    });
  }
}

}  // namespace gdm
