#pragma once

// Dividing a table's rows, and getting at its cells.

#include "data/dataset.hpp"
#include "data/passes.hpp"

namespace gdm {

/// For `ReadOptions`, from a character or "tab"; 0 if that cannot separate cells.
char separator_named(const std::string& text);

std::int64_t count_rows(Dataset& data);

/// Without a kind: numbers if its cells are numbers, else a category.
ColumnPtr column_of(Dataset& data, const std::string& name, std::optional<Kind> kind = {});

/// Every column, as it was written.
Table as_written(Dataset& data);

/// A random `share` of the rows, and the rest. Each part keeps the table's order.
std::pair<Dataset, Dataset> split(Dataset& data, double share, std::uint64_t seed);

/// As many rows as the table has, drawn with replacement.
Dataset resample(Dataset& data, std::uint64_t seed);

/// A table, or a batch of its rows, which costs no copy.
class Batch {
 public:
  /// A table has one shuffled order, from this seed, and its batches are ranges of that.
  static constexpr std::uint64_t shuffling_seed = 0;

  Batch(std::shared_ptr<Dataset> whole) : table_(std::move(whole)) {}

  [[nodiscard]] const std::shared_ptr<Dataset>& table() const { return table_; }
  /// None for the whole table.
  [[nodiscard]] const std::optional<Range>& range() const { return range_; }
  [[nodiscard]] std::int64_t rows() const { return range_ ? range_->end - range_->begin : count_rows(*table_); }
  /// Its rows as a table of their own.
  [[nodiscard]] std::shared_ptr<Dataset> dataset() const;

 private:
  friend std::vector<Batch> batches(const std::shared_ptr<Dataset>& data, std::int64_t size, std::uint64_t seed);

  std::shared_ptr<Dataset> table_;
  std::optional<Range> range_;
  std::shared_ptr<std::vector<std::int64_t>> order_;  // empty until some batch of the epoch needs it
  mutable std::shared_ptr<Dataset> own_;
};

/// One epoch: every row is in one batch. The seed decides only the order of the batches.
std::vector<Batch> batches(const std::shared_ptr<Dataset>& data, std::int64_t size, std::uint64_t seed);

}  // namespace gdm
