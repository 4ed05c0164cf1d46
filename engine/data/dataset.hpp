#pragma once

#include <map>
#include <optional>

#include "data/csv_reader.hpp"

namespace gdm {

/// One or more CSV files with the same columns, or columns made in memory. A column's type follows from its use, so
/// nothing is parsed until it is asked for; then it is kept.
class Dataset {
 public:
  struct Request {
    std::string name;
    std::optional<Kind> kind;  // none: numbers if its cells are numbers, else a category
  };

  /// `reporter` must outlive the dataset.
  Dataset(const std::vector<std::string>& paths, ReadOptions options, Reporter& reporter);
  Dataset(std::string name, const Table& table, Reporter& reporter);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Without the columns that have no name.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  /// Whether the first column has no name, as an index often has not. It can be requested as "".
  [[nodiscard]] bool has_index() const {
    return files_.empty() ? made_.contains("") : files_.front().header.front().empty();
  }
  [[nodiscard]] bool has(const std::string& column) const { return looks_numeric_.contains(column); }

  /// What a column's first rows suggest.
  [[nodiscard]] Kind likely_kind(const std::string& column) const {
    return has(column) && looks_numeric_.at(column) ? Kind::number : Kind::category;
  }

  /// Reads, in one pass, those of the columns that it does not hold yet.
  void load(const std::vector<Request>& requests);

  // The rest need a `load` first.
  [[nodiscard]] std::int64_t rows() const { return selection_ ? std::ssize(*selection_) : rows_; }
  /// These rows of the table, in this order.
  [[nodiscard]] Dataset select(std::vector<std::int64_t> kept) const;
  /// The same table with only the rows for which `keep` is a number other than 0.
  [[nodiscard]] Dataset where(const Column& keep) const;
  /// The same table with one more column, or with this one in place of that of its name.
  [[nodiscard]] Dataset with(const ColumnPtr& column) const;
  /// The same table with a weight for each row. They multiply those of a model's `weight` line.
  [[nodiscard]] Dataset weighted(std::span<const double> weights) const;
  /// Null unless it is `weighted`.
  [[nodiscard]] const ColumnPtr& weights() const { return weights_; }
  [[nodiscard]] ColumnPtr column(const std::string& name, Kind kind) const { return columns_.at({name, kind}); }
  /// For a column that was requested without a kind.
  [[nodiscard]] Kind kind_of(const std::string& name) const { return kinds_.at(name); }
  /// "file:line".
  [[nodiscard]] std::string place(std::int64_t row) const;
  /// Spent on opening and loading so far.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void add(const ColumnPtr& column);
  void load_made(const Request& request);
  Reading read(const std::vector<ColumnInfo>& columns);
  void refuse_if_numbers(const Column& category) const;
  [[noreturn]] void fail_stray(const std::string& column, const Strays& strays, bool inferred) const;

  std::string name_;
  ReadOptions options_;
  Reporter* reporter_;
  std::vector<CsvFile> files_;
  std::vector<std::string> header_;
  std::map<std::string, bool> looks_numeric_;
  std::map<std::pair<std::string, Kind>, ColumnPtr> columns_;
  std::map<std::string, Kind> kinds_;
  std::map<std::string, ColumnPtr> made_;  // in memory, with the selected rows alone
  ColumnPtr weights_;
  Places places_;
  std::int64_t rows_ = -1;  // in the files
  std::optional<std::vector<std::int64_t>> selection_;
  double seconds_ = 0;
};

}  // namespace gdm
