#pragma once

// With many levels over few columns, as in a mixture, scores and statistics are each one matrix product over the rows'
// terms: the centred columns, then their products in pairs. The terms are squares about a centre that all levels share,
// so this is only for levels that are all near it.

#include <gdm/description.hpp>
#include <gdm/kernels.hpp>

namespace gdm::plugins {

constexpr int term_count(int columns) { return columns + static_cast<int>(triangle_size(columns)); }

/// Writes the products after the first `columns` of `terms`, in the order of `triangle_index`.
inline void append_products(Panel terms, int columns, int rows) {
  for (int i = 0; i < columns; ++i) {
    for (int j = 0; j <= i; ++j) {
      std::transform(terms[i], terms[i] + padded(rows), terms[j], terms[columns + triangle_index(i, j)],
                     std::multiplies());
    }
  }
}

}  // namespace gdm::plugins
