#pragma once

// Parses a piece of a file into typed cells, knowing nothing of the pieces before it.

#include <gdm/block.hpp>
#include <optional>

#include <gdm/dictionary.hpp>
#include "data/csv_file.hpp"
#include "data/numbers.hpp"

namespace gdm {

/// Where each field of a file's records goes.
struct FieldPlan {
  static constexpr int unused = -1;
  struct Field {
    int number = unused;    // among the columns of numbers
    int category = unused;  // among the columns of categories
    int text = unused;
  };

  const CsvFile* file = nullptr;
  std::vector<Field> fields;
  int numbers = 0;
  int categories = 0;
  int texts = 0;
  std::vector<std::string> missing;
};

/// The cells of a column of numbers that are not numbers.
struct Strays {
  std::int64_t missing = 0;
  std::int64_t words = 0;
  std::int64_t first_row = -1;  // of any cell that is neither a number nor missing
  std::string first_text;
  ParsedCell::Is first_is = ParsedCell::Is::word;
};

struct Chunk {
  struct Mark {
    std::int64_t row, line;
  };
  struct Fault {
    std::int64_t line;
    std::string cause;
  };

  /// Parses `text`. Rows and lines count from the chunk's start.
  void parse(const FieldPlan& plan);

  std::string text;
  std::int64_t rows = 0;
  std::int64_t lines = 0;
  std::int64_t empty_rows = 0;          // skipped, although they might have been meant as rows
  std::vector<double> numbers;          // row by row
  std::vector<std::int32_t> codes;      // row by row, into `dictionaries`
  std::vector<std::string_view> texts;  // row by row, into `text`
  std::vector<Dictionary> dictionaries;
  std::vector<Strays> strays;
  std::vector<Mark> marks;  // the rows that are not on the line after the previous row's
  std::optional<Fault> fault;
};

}  // namespace gdm
