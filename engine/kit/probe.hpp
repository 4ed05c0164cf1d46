#pragma once

// Calls a distribution directly, on rows that are written as plain numbers.

#include <gdm/density.hpp>

namespace gdm::kit {

using Numbers = std::vector<double>;
/// One number for each column, or for each word of a column of counts. A category is its code, and NaN is a gap.
using Row = Numbers;
using RowList = std::vector<Row>;

/// At most a block of rows, in one group.
struct MadeBlock {
  MadeBlock(const Layout& layout, std::span<const Row> rows, int level);
  MadeBlock(const MadeBlock&) = delete;
  MadeBlock& operator=(const MadeBlock&) = delete;

  [[nodiscard]] Block block() const { return {.rows = group.size, .columns = cells}; }
  [[nodiscard]] Groups groups() const { return {&group, 1}; }

  std::vector<CellWriter> writers;
  std::vector<Cells> cells;
  Group group;
};

struct Spread {
  double mean, variance;
};

/// One level of a distribution. Each answer is empty if the distribution does not give it.
struct Probe {
  Layout layout;
  std::shared_ptr<const Distribution> distribution;
  int level = 0;

  [[nodiscard]] Numbers scores(const RowList& rows) const;
  [[nodiscard]] double score(const Row& row) const { return scores({row})[0]; }
  /// Copies of `given`, with its gaps drawn.
  [[nodiscard]] RowList draws(const Row& given, int size, std::uint64_t seed) const;
  /// These two are about the first column, which is a gap in `given`.
  [[nodiscard]] std::optional<double> probability(double lower, double upper,
                                                  const Row& given = {missing_number}) const;
  [[nodiscard]] std::optional<Spread> moments(const Row& given = {missing_number}) const;
};

}  // namespace gdm::kit
