#include "matrix.hpp"

#include <gdm/kernels.hpp>

namespace gdm::plugins {
namespace {

using Floats = Eigen::Array<float, Matrix::lanes, 1>;

/// `Rows` by `Width` vectors of the product, from the terms [first, end).
template <int Rows, int Width>
[[gnu::flatten, gnu::noinline]] void add_tile(const View& a, const Matrix& b, Matrix& out, int row, int column,
                                              int first, int end) {
  const std::ptrdiff_t stride = b.stride();
  float* corner = out[row] + column;
  Floats sums[Rows][Width];
  for (int i = 0; i < Rows; ++i) {
    for (int v = 0; v < Width; ++v) sums[i][v] = Floats::Map(corner + i * stride + v * Matrix::lanes);
  }
  const float* left = a.data + row * a.row_stride + first * a.column_stride;
  const float* right = b[first] + column;
  for (int k = first; k < end; ++k, left += a.column_stride, right += stride) {
    Floats cells[Width];
    for (int v = 0; v < Width; ++v) cells[v] = Floats::Map(right + v * Matrix::lanes);
    for (int i = 0; i < Rows; ++i) {
      for (int v = 0; v < Width; ++v) sums[i][v] += cells[v] * left[i * a.row_stride];
    }
  }
  for (int i = 0; i < Rows; ++i) {
    for (int v = 0; v < Width; ++v) Floats::Map(corner + i * stride + v * Matrix::lanes) = sums[i][v];
  }
}

auto array_over(Matrix& x) { return Eigen::ArrayXf::MapAligned(x.all().data(), std::ssize(x.all())); }

/// Calls `use` with each cell and 32 random bits. They are a hash of its place, so that the loop is vectorised.
template <class Use>
void with_random_bits(Matrix& x, Random& random, const Use& use) {
  for (int row = 0, columns = x.columns(); row < x.rows(); ++row) {
    const std::uint64_t key = random();
    float* cells = x[row];
    for (int i = 0; i < columns; ++i) {
      std::uint32_t bits = static_cast<std::uint32_t>(key) + static_cast<std::uint32_t>(i) * 0x9E3779B9;
      bits = (bits ^ (bits >> 16) ^ static_cast<std::uint32_t>(key >> 32)) * 0x85EBCA6B;
      bits = (bits ^ (bits >> 13)) * 0xC2B2AE35;
      use(cells[i], bits ^ (bits >> 16));
    }
  }
}

}  // namespace

void Matrix::repeat(const Matrix& source, int rows) {
  reshape(rows, source.columns());
  for (int row = 0; row < rows; ++row) std::copy_n(source[0], stride(), (*this)[row]);
}

void Matrix::set_transposed(const Matrix& source) {
  reshape(source.columns(), source.rows());
  using Strided = Eigen::Map<Eigen::MatrixXf, 0, Eigen::OuterStride<>>;
  const Eigen::Map<const Eigen::MatrixXf, 0, Eigen::OuterStride<>> from(source[0], rows_, columns_, source.stride());
  Strided to((*this)[0], stride(), rows_, stride());
  constexpr int cached = 32;
  for (int first = 0; first < columns_; first += cached) {
    const int count = std::min(cached, columns_ - first);
    to.middleRows(first, count) = from.middleCols(first, count).transpose();
  }
  to.bottomRows(stride() - columns_).setZero();
}

void add_product(const View& a, const Matrix& b, Matrix& out) {
  constexpr int cached = 128;  // terms whose operands stay in the first-level cache
  for (int first = 0; first < a.columns; first += cached) {
    const int end = std::min(first + cached, a.columns);
    kernel::in_tiles<2>(static_cast<int>(b.stride() / Matrix::lanes), [&]<int Width>(int vector) {
      kernel::in_tiles<6>(a.rows, [&]<int Rows>(int row) {
        add_tile<Rows, Width>(a, b, out, row, vector * Matrix::lanes, first, end);
      });
    });
  }
}

void add_rows(const Matrix& rows, Matrix& out, float factor) {
  add_product({.data = &factor, .rows = 1, .columns = rows.rows(), .column_stride = 0}, rows, out);
}

void apply_logistic(Matrix& x) { array_over(x) = (1 + (-array_over(x)).min(60.0F).max(-60.0F).exp()).inverse(); }

void apply_tanh(Matrix& x) { array_over(x) = array_over(x).tanh(); }

void draw_bits(Matrix& x, Random& random) {
  with_random_bits(x, random, [](float& cell, std::uint32_t bits) {
    cell = static_cast<float>(static_cast<std::int32_t>(bits >> 9)) + 0.5F < cell * 0x1p23F ? 1 : 0;
  });
}

void add_noise(Matrix& x, float sd, Random& random) {
  const float step = sd / std::sqrt(4 * (256 * 256 - 1) / 12.0F);
  with_random_bits(x, random, [step](float& cell, std::uint32_t bits) {
    const std::uint32_t sum = (bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24);
    cell += step * static_cast<float>(static_cast<std::int32_t>(sum) - 510);
  });
}

void AdamMoments::descend(Matrix& weights, Matrix& gradient, float rate) {
  constexpr float kept = 0.99F;
  constexpr float tiny = 1e-15F;  // keeps the moments of an idle weight from the slow subnormal numbers
  const float momentum = momentum_;
  const auto steps = static_cast<float>(++steps_);
  const float length = rate * std::sqrt(1 - std::pow(kept, steps)) / (1 - std::pow(momentum, steps));
  float* __restrict weight = weights[0];
  float* __restrict slopes = gradient[0];
  float* __restrict means = means_.data();
  float* __restrict squares = squares_.data();
  for (std::size_t i = 0; i < means_.size(); ++i) {
    const float slope = slopes[i] + tiny;
    means[i] += (1 - momentum) * (slope - means[i]);
    squares[i] += (1 - kept) * (slope * slope - squares[i]);
    weight[i] -= length * means[i] / (std::sqrt(squares[i]) + 1e-6F);
    slopes[i] = 0;
  }
}

}  // namespace gdm::plugins
