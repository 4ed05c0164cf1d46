#pragma once

#include "data/chunk.hpp"
#include "data/reporter.hpp"
#include "data/table.hpp"

namespace gdm {

/// The file and line of every row.
class Places {
 public:
  /// From `row` on, rows are on consecutive lines.
  void mark(std::int64_t row, const std::string& file, std::int64_t line);
  /// "file:line".
  [[nodiscard]] std::string of(std::int64_t row) const;

 private:
  struct Mark {
    std::int64_t row, line;
    std::size_t file;
  };
  std::vector<std::string> files_;
  std::vector<Mark> marks_;
};

struct Reading {
  std::int64_t rows = 0;
  std::int64_t empty_rows = 0;
  std::vector<std::shared_ptr<Column>> numbers;
  std::vector<std::shared_ptr<Column>> categories;  // with levels in the order of their first appearance
  std::vector<std::shared_ptr<Column>> texts;
  std::vector<Strays> strays;  // for each of `numbers`
  Places places;
};

/// Reads the named columns of the files, one file after another, on all threads.
Reading read_columns(const std::vector<CsvFile>& files, const std::vector<ColumnInfo>& columns,
                     const ReadOptions& options, Reporter& reporter);

}  // namespace gdm
