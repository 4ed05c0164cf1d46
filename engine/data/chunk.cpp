#include "data/chunk.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>

#include "data/fields.hpp"
#include "data/reporter.hpp"
#include "data/text.hpp"

namespace gdm {
namespace {

class ChunkParser {
 public:
  ChunkParser(Chunk& chunk, const FieldPlan& plan)
      : chunk_(chunk),
        plan_(plan),
        cursor_(chunk.text.data(), chunk.text.data() + chunk.text.size(), plan.file->separator),
        format_(fast_float::chars_format::general, plan.file->decimal_mark == ',' ? ',' : '.') {
    for (const std::string& mark : plan.missing) {
      if (const auto number = plain_number(mark)) missing_numbers_.push_back(*number);
    }
    // A number could be a mark for missing, or run on over a separator that is also the decimal mark.
    numbers_are_plain_ = missing_numbers_.empty() && format_.decimal_point != cursor_.separator;
    const auto& header = plan.file->header;
    named_fields_ = header.size();
    while (named_fields_ > 1 && header[named_fields_ - 1].empty()) --named_fields_;
  }

  void parse() {
    while (cursor_.at < cursor_.end && !chunk_.fault) {
      const std::int64_t line = cursor_.lines;
      if (skip_empty_record()) continue;
      if (chunk_.marks.empty() || line - chunk_.marks.back().line != chunk_.rows - chunk_.marks.back().row) {
        chunk_.marks.push_back({.row = chunk_.rows, .line = line});
      }
      const char* begin = cursor_.at;
      const std::size_t fields = parse_record();
      if (cursor_.fault != FieldCursor::Fault::none) {
        fail(line, describe(cursor_.fault));
      } else if (cursor_.at - begin > longest_record) {
        fail(line, fmt::format("this row is longer than the limit of {} MB", longest_record >> 20));
      } else if (fields < named_fields_ || fields > plan_.fields.size()) {
        fail(line, ragged(fields));
      }
      ++chunk_.rows;
    }
    chunk_.lines = cursor_.lines;
  }

 private:
  void fail(std::int64_t line, std::string_view cause) {
    if (!chunk_.fault) chunk_.fault = {.line = line, .cause = std::string(cause)};
  }

  [[nodiscard]] std::string ragged(std::size_t fields) const {
    return fmt::format("this row has {}, but the header has {}; {}", counted(static_cast<std::int64_t>(fields), "cell"),
                       named_fields_,
                       fields < named_fields_ ? "give every row a cell for each column, even if it is empty"
                       : named_fields_ == 1   ? "if a title stands above the header, add --skip"
                                              : "put a cell that holds the separator in quotes");
  }

  bool skip_empty_record() {
    char* end = cursor_.at;
    while (*end == cursor_.separator || cursor_.is_space(*end)) ++end;
    if (!FieldCursor::is_line_end(*end)) return false;
    const bool blank = std::find(cursor_.at, end, cursor_.separator) == end;
    cursor_.at = end;
    cursor_.advance();
    if (!blank || (named_fields_ == 1 && cursor_.at < cursor_.end)) ++chunk_.empty_rows;
    return true;
  }

  /// Returns the number of fields, without empty ones past the header's.
  std::size_t parse_record() {
    const auto next_row = [&](auto& cells, int width) {
      const auto needed = static_cast<std::size_t>((chunk_.rows + 1) * width);
      if (cells.size() < needed) cells.resize(2 * needed);
      return cells.data() + chunk_.rows * width;
    };
    double* numbers = next_row(chunk_.numbers, plan_.numbers);
    std::int32_t* codes = next_row(chunk_.codes, plan_.categories);
    std::string_view* texts = next_row(chunk_.texts, plan_.texts);
    std::size_t fields = 0;
    for (const FieldPlan::Field field : plan_.fields) {
      const bool only_number = field.number != FieldPlan::unused && (field.category & field.text) == FieldPlan::unused;
      if (!only_number || !numbers_are_plain_ || !read_plain_number(numbers[field.number])) {
        const std::string_view cell = cursor_.field();
        if (field.number != FieldPlan::unused) numbers[field.number] = number_of(cell, chunk_.strays[field.number]);
        if (field.category != FieldPlan::unused) codes[field.category] = code_of(cell, field.category);
        if (field.text != FieldPlan::unused) require_utf8(texts[field.text] = text_of(cell));
      }
      ++fields;
      if (!cursor_.advance()) return fields;
    }
    for (std::size_t seen = fields + 1;; ++seen) {
      if (!cursor_.field().empty()) fields = seen;
      if (!cursor_.advance()) return fields;
    }
  }

  /// The fast path: a field that is nothing but a finite number. Signs are unpredictable, so they are taken off
  /// without a branch.
  bool read_plain_number(double& value) {
    const int negative = *cursor_.at == '-' ? 1 : 0;
    const char* digits = cursor_.at + negative;
    double size = 0;
    const auto [end, error] = fast_float::from_chars_advanced(digits, cursor_.end, size, format_);
    if (error != std::errc() || !cursor_.ends_field(*end) || !(size < infinity) || *digits == '-') return false;
    value = size * (1 - 2 * negative);
    cursor_.at += end - cursor_.at;
    return true;
  }

  [[nodiscard]] bool is_missing(std::string_view cell) const {
    return cell.empty() || std::ranges::find(plan_.missing, cell) != plan_.missing.end();
  }

  double number_of(std::string_view cell, Strays& strays) const {
    using enum ParsedCell::Is;
    const ParsedCell parsed = is_missing(cell) ? ParsedCell{.is = missing} : parse_cell(cell, plan_.file->decimal_mark);
    if (parsed.is == number && std::ranges::find(missing_numbers_, parsed.value) == missing_numbers_.end()) {
      return parsed.value;
    }
    if (parsed.is == number || parsed.is == missing) {
      ++strays.missing;
      return missing_number;
    }
    strays.words += parsed.is == word ? 1 : 0;
    if (strays.first_row < 0) {
      strays.first_row = chunk_.rows;
      strays.first_text = cell;
      strays.first_is = parsed.is;
    }
    return missing_number;
  }

  [[nodiscard]] std::string_view text_of(std::string_view cell) const {
    if (is_missing(cell)) return {};
    return cell[0] == '\'' && looks_like_formula(cell) ? cell.substr(1) : cell;  // without the writer's guard
  }

  std::int32_t code_of(std::string_view cell, int column) {
    cell = text_of(cell);
    if (cell.empty()) return empty_code;
    Dictionary& dictionary = chunk_.dictionaries[column];
    const std::int32_t known = dictionary.size();
    const std::int32_t code = dictionary.insert(cell);
    if (code == known) require_utf8(cell);
    return code;
  }

  void require_utf8(std::string_view cell) {
    if (is_utf8(cell)) return;
    fail(cursor_.lines,
         fmt::format("{} is not UTF-8; name the file's encoding, as in --encoding windows-1252", quote(cell)));
  }

  Chunk& chunk_;
  const FieldPlan& plan_;
  FieldCursor cursor_;
  fast_float::parse_options format_;
  std::vector<double> missing_numbers_;
  bool numbers_are_plain_ = true;
  std::size_t named_fields_ = 0;
};

}  // namespace

void Chunk::parse(const FieldPlan& plan) {
  rows = empty_rows = 0;
  dictionaries.assign(plan.categories, {});
  strays.assign(plan.numbers, {});
  marks.clear();
  ChunkParser(*this, plan).parse();
}

}  // namespace gdm
