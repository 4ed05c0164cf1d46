#include "data/csv_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <gdm/error.hpp>
#include <set>

#include "data/fields.hpp"
#include "data/numbers.hpp"
#include "data/text.hpp"

namespace gdm {
namespace {

constexpr std::int64_t sample_bytes = 32 << 10;

struct Record {
  std::vector<std::string> fields;
  std::int64_t line = 0;
  std::int64_t next_offset = 0;
  std::int64_t next_line = 0;
  FieldCursor::Fault fault = FieldCursor::Fault::none;
};

/// The first records from the body's start on that are not blank: at least `fewest`, and at most `most`.
std::vector<Record> sample(const CsvFile& file, std::size_t fewest, std::size_t most) {
  std::vector<Record> records;
  std::string text;
  std::int64_t line = file.body_line;
  for (std::int64_t offset = file.body_offset; offset < file.input.size() && records.size() < fewest;) {
    const std::int64_t taken = file.read_records(offset, sample_bytes, text);
    FieldCursor cursor(text.data(), text.data() + text.size(), file.separator);
    while (cursor.at < cursor.end && records.size() < most) {
      Record record{.fields = {}, .line = line + cursor.lines};
      do record.fields.emplace_back(cursor.field());
      while (cursor.advance());
      record.next_offset = offset + (cursor.at - text.data());
      record.next_line = line + cursor.lines;
      record.fault = std::exchange(cursor.fault, FieldCursor::Fault::none);
      if (!std::ranges::all_of(record.fields, &std::string::empty)) records.push_back(std::move(record));
    }
    offset += taken;
    line += cursor.lines;
  }
  return records;
}

void refuse_binary(const Input& input, std::string_view head) {
  const auto fail = [&](std::string_view cause) { throw Error(fmt::format("{}: {}", input.name(), cause)); };
  if (head.starts_with("PK\3\4") || head.starts_with("\xD0\xCF\x11\xE0")) {
    fail("this is a workbook or an archive, not text; save the sheet as CSV");
  }
  if (head.starts_with("\x1F\x8B") || head.starts_with("\x28\xB5\x2F\xFD")) {
    fail("this file is compressed; unpack it, or pipe it in and give '-' as the file");
  }
  if (head.find('\0') != std::string_view::npos) {
    fail("this is not UTF-8 text; if it is UTF-16, add --encoding utf-16, and otherwise save it as CSV");
  }
}

void skip_lines(CsvFile& file, std::int64_t lines) {
  std::string text;
  for (char last = 0; lines > 0 || last == '\r';) {
    text.resize(std::min(sample_bytes, file.input.size() - file.body_offset));
    if (text.empty()) return;
    file.input.read(file.body_offset, text);
    for (const char byte : text) {
      const bool second_half = last == '\r' && byte == '\n';
      if (lines == 0 && !second_half) return;
      if (FieldCursor::is_line_end(byte) && !second_half) --lines, ++file.body_line;
      ++file.body_offset;
      last = byte;
    }
  }
}

/// The separator that divides the first record, and under which most of the next ones have as many fields.
char choose_separator(CsvFile file) {
  std::pair<std::ptrdiff_t, std::size_t> best_fit = {0, 0};
  char best = ',';
  for (const char candidate : {'\t', ';', ','}) {
    file.separator = candidate;
    const std::vector<Record> records = sample(file, 2, 20);
    if (records.empty() || records[0].fields.size() < 2) continue;
    const auto agrees = [&](const Record& record) {
      return record.fault == FieldCursor::Fault::none && record.fields.size() == records[0].fields.size();
    };
    const std::pair fit = {std::ranges::count_if(records, agrees), records[0].fields.size()};
    if (fit > best_fit) std::tie(best_fit, best) = std::tie(fit, candidate);
  }
  return best;
}

void read_header(CsvFile& file) {
  const std::vector<Record> first = sample(file, 1, 1);
  if (first.empty())
    throw Error(fmt::format("{}: the file is empty{}; it needs a header and rows", file.input.name(),
                            file.body_line > 1 ? " after the lines that are skipped" : ""));
  const Record& record = first[0];
  const auto fail = [&](std::string_view cause) {
    throw Error(fmt::format("{}:{}: {}", file.input.name(), record.line, cause));
  };
  if (record.fault != FieldCursor::Fault::none) fail(describe(record.fault));
  std::set<std::string_view> seen;
  for (const std::string& name : record.fields) {
    if (!is_utf8(name)) fail("the header is not UTF-8; name its encoding, as in --encoding windows-1252");
    if (!name.empty() && !seen.insert(name).second) {
      fail(fmt::format("two columns are named {}; rename one or, if the file has no header, add --columns",
                       quote(name)));
    }
  }
  file.header = record.fields;
  file.body_offset = record.next_offset;
  file.body_line = record.next_line;
}

void inspect_cells(CsvFile& file) {
  const std::vector<Record> records = sample(file, 10, 200);
  std::set<char> marks;
  for (const Record& record : records) {
    for (const std::string& cell : record.fields) marks.insert(proven_decimal_mark(cell));
  }
  file.decimal_mark = marks.contains('.') ? '.' : marks.contains(',') ? ',' : '\0';

  std::vector<int> lead(file.header.size());  // of numbers over words
  for (const Record& record : records) {
    for (std::size_t c = 0; c < std::min(lead.size(), record.fields.size()); ++c) {
      const auto is = parse_cell(record.fields[c], file.decimal_mark).is;
      lead[c] += is == ParsedCell::Is::word ? -1 : is == ParsedCell::Is::missing ? 0 : 1;
    }
  }
  for (const int numbers : lead) file.looks_numeric.push_back(numbers >= 0);
}

}  // namespace

CsvFile::CsvFile(const std::string& path, const ReadOptions& options) : input(path, options.encoding) {
  const std::string head = input.head(1024);
  refuse_binary(input, head);
  if (head.starts_with("\xEF\xBB\xBF")) body_offset = 3;
  const std::string_view start = std::string_view(head).substr(body_offset);
  const bool declared = start.size() > 5 && start.starts_with("sep=") && FieldCursor::is_line_end(start[5]);  // Excel
  skip_lines(*this, std::max<std::int64_t>(options.skip, declared ? 1 : 0));
  separator = options.separator != 0 ? options.separator : declared ? start[4] : choose_separator(*this);
  header = options.columns;
  if (header.empty()) read_header(*this);
  inspect_cells(*this);
}

std::int64_t CsvFile::read_records(std::int64_t offset, std::int64_t size, std::string& text) const {
  for (;; size *= 4) {
    const bool last = size >= input.size() - offset;
    text.resize(last ? input.size() - offset : size);
    input.read(offset, text);
    const std::size_t whole = last ? 0 : whole_records(text, separator);
    if (whole > 0) text.resize(whole);
    const auto taken = std::ssize(text);
    // A row past the limit is cut there, and the parser reports the open quote or the length.
    if (whole == 0 && !last && size < longest_record) continue;
    if (whole == 0) text += '\n';
    return taken;
  }
}

}  // namespace gdm
