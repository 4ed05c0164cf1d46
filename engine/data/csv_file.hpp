#pragma once

#include <string>
#include <vector>

#include "data/input.hpp"

namespace gdm {

struct ReadOptions {
  std::string encoding = {};              // empty: UTF-8
  char separator = 0;                     // 0: comma, semicolon or tab, whichever fits
  std::int64_t skip = 0;                  // lines before the header
  std::vector<std::string> missing = {};  // further texts that mean a missing cell
  std::vector<std::string> columns = {};  // the names, for a file without a header
};

/// The longest row, in bytes.
constexpr std::int64_t longest_record = 64 << 20;

/// An open table, and what its first rows say about how it is written.
struct CsvFile {
  CsvFile(const std::string& path, const ReadOptions& options);

  /// Fills `text` with whole records from `offset` on, about `size` bytes of them if there are so many, and returns
  /// the bytes of the file that they take. The text ends with a line end.
  std::int64_t read_records(std::int64_t offset, std::int64_t size, std::string& text) const;

  Input input;
  char separator = ',';
  char decimal_mark = 0;            // 0 if the first rows prove neither
  std::vector<std::string> header;  // an unnamed column's name is empty
  std::vector<bool> looks_numeric;  // by column, in the first rows
  std::int64_t body_offset = 0;
  std::int64_t body_line = 1;
};

}  // namespace gdm
