#pragma once

// The arithmetic of networks. It is in single precision, which is twice as fast, and whose rounding is far below the
// noise of a batch. A row's results never depend on the other rows, nor on its place among them.

#include <cstddef>
#include <gdm/random.hpp>
#include <span>
#include <vector>

namespace gdm::plugins {

/// Numbers in any order of storage.
struct View {
  const float* data = nullptr;
  int rows = 0;
  int columns = 0;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 1;

  [[nodiscard]] View transposed() const { return {data, columns, rows, column_stride, row_stride}; }
};

/// Stored by row. Each row is padded to whole vectors, with finite numbers that mean nothing.
class Matrix {
 public:
#if defined(__AVX512F__)
  static constexpr int lanes = 16;
#elif defined(__AVX__)
  static constexpr int lanes = 8;
#else
  static constexpr int lanes = 4;
#endif

  Matrix() = default;
  /// Of zeros.
  Matrix(int rows, int columns) { reshape(rows, columns); }

  /// Leaves the contents undefined, and keeps its memory.
  void reshape(int rows, int columns) {
    rows_ = rows;
    columns_ = columns;
    if (vectors_.size() < size() / lanes) vectors_.resize(size() / lanes);
  }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }
  [[nodiscard]] std::ptrdiff_t stride() const { return (columns_ + lanes - 1) / lanes * lanes; }
  float* operator[](std::ptrdiff_t row) { return reinterpret_cast<float*>(vectors_.data()) + row * stride(); }
  const float* operator[](std::ptrdiff_t row) const {
    return reinterpret_cast<const float*>(vectors_.data()) + row * stride();
  }
  /// With the padding.
  std::span<float> all() { return {(*this)[0], size()}; }
  [[nodiscard]] std::span<const float> all() const { return {(*this)[0], size()}; }
  [[nodiscard]] View view() const { return {(*this)[0], rows_, columns_, stride()}; }

  /// Becomes `rows` copies of the first row of `source`.
  void repeat(const Matrix& source, int rows);
  void set_transposed(const Matrix& source);

 private:
  struct alignas(lanes * sizeof(float)) Vector {
    float cells[lanes];
  };

  [[nodiscard]] std::size_t size() const { return rows_ * stride(); }

  int rows_ = 0;
  int columns_ = 0;
  std::vector<Vector> vectors_;
};

/// out += a b, from as many of b's first rows as a has columns, into as many of out's first rows as a has rows.
void add_product(const View& a, const Matrix& b, Matrix& out);
/// Adds `factor` times each row to the first row of `out`.
void add_rows(const Matrix& rows, Matrix& out, float factor = 1);

void apply_logistic(Matrix& x);
void apply_tanh(Matrix& x);
/// Replaces each probability by a draw of 0 or 1.
void draw_bits(Matrix& x, Random& random);
/// Adds noise that is nearly normal: the sum of four uniform draws.
void add_noise(Matrix& x, float sd, Random& random);

/// A matrix's state under Adam (Kingma and Ba 2015), for the densities that train by themselves.
class AdamMoments {
 public:
  AdamMoments(const Matrix& shape, float momentum)
      : means_(shape.all().size()), squares_(shape.all().size()), momentum_(momentum) {}

  /// Takes a step against the gradient, which it then sets to 0.
  void descend(Matrix& weights, Matrix& gradient, float rate);

 private:
  std::vector<float> means_;
  std::vector<float> squares_;
  float momentum_;
  int steps_ = 0;
};

}  // namespace gdm::plugins
