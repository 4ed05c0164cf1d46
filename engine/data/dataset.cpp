#include "data/dataset.hpp"

#include <fmt/format.h>

#include <gdm/error.hpp>
#include <set>

#include "data/stopwatch.hpp"
#include "data/text.hpp"

namespace gdm {
namespace {

/// Whether the words among a column's cells are few enough to be slips, and not levels.
bool are_strays(std::int64_t words, std::int64_t numbers) {
  return 4 * words <= numbers || (words <= 2 && words < numbers);
}

}  // namespace

Dataset::Dataset(const std::vector<std::string>& paths, ReadOptions options, Reporter& reporter)
    : options_(std::move(options)), reporter_(&reporter) {
  const Stopwatch watch;
  if (paths.empty()) throw Error("a table needs at least one file");
  for (const std::string& path : paths) files_.emplace_back(path, options_);
  const CsvFile& first = files_.front();
  for (std::size_t c = 0; c < first.header.size(); ++c) {
    if (first.header[c].empty()) continue;
    header_.push_back(first.header[c]);
    looks_numeric_.emplace(first.header[c], first.looks_numeric[c]);
  }
  seconds_ = watch.seconds();
}

void Dataset::load(const std::vector<Request>& requests) {
  // A column without a kind is read as its first rows suggest, and again if the rest prove that wrong.
  std::map<Kind, std::set<std::string>> wanted;
  std::set<std::string> must_be_numbers;
  std::set<std::string> undecided;
  for (const auto& [name, kind] : requests) {
    if (!kind && kinds_.contains(name)) continue;
    const Kind guess = likely_kind(name);
    if (!columns_.contains({name, kind.value_or(guess)})) wanted[kind.value_or(guess)].insert(name);
    if (kind == Kind::number) must_be_numbers.insert(name);
    if (!kind) undecided.insert(name);
  }
  if (!wanted.empty() || rows_ < 0) {
    std::vector<ColumnInfo> columns;
    for (auto& [kind, names] : wanted) {
      for (const std::string& name : header_) {
        if (names.erase(name) > 0) columns.push_back({.name = name, .kind = kind});
      }
      for (const std::string& name : names) columns.push_back({.name = name, .kind = kind});  // the reader refuses it
    }
    const Reading reading = read(columns);
    std::vector<std::string> numbers;
    for (const auto& column : reading.numbers) numbers.push_back(column->info.name);
    std::vector<ColumnInfo> again;
    std::optional<std::size_t> first_fault;
    for (std::size_t c = 0; c < numbers.size(); ++c) {
      const Strays& strays = reading.strays[c];
      if (strays.first_row < 0) continue;
      if (!must_be_numbers.contains(numbers[c]) && !are_strays(strays.words, rows_ - strays.missing - strays.words)) {
        again.push_back({.name = numbers[c], .kind = Kind::category});
      } else if (!first_fault || strays.first_row < reading.strays[*first_fault].first_row) {
        first_fault = c;
      }
    }
    if (first_fault) {
      fail_stray(numbers[*first_fault], reading.strays[*first_fault], !must_be_numbers.contains(numbers[*first_fault]));
    }
    if (!again.empty()) read(again);
  }

  for (const std::string& name : undecided) {
    const bool numeric = columns_.contains({name, Kind::number});
    if (!numeric) refuse_if_numbers(*column(name, Kind::category));
    kinds_[name] = numeric ? Kind::number : Kind::category;
  }
}

Dataset Dataset::where(const Column& keep) const {
  std::vector<std::int64_t> kept;
  for (std::int64_t row = 0; row < rows(); ++row) {
    if (std::abs(keep.number(row)) > 0) kept.push_back(row);
  }
  return select(std::move(kept));
}

Dataset Dataset::select(std::vector<std::int64_t> kept) const {
  Dataset result = *this;
  for (auto& [key, column] : result.columns_) column = select_rows(*column, kept);
  if (selection_) std::ranges::transform(kept, kept.begin(), [&](std::int64_t row) { return (*selection_)[row]; });
  result.selection_ = std::move(kept);
  return result;
}

Reading Dataset::read(const std::vector<ColumnInfo>& columns) {
  const Stopwatch watch;
  Reading reading = read_columns(files_, columns, options_, *reporter_);
  if (rows_ >= 0 && rows_ != reading.rows) throw Error(fmt::format("'{}' changed while it was being read", name()));
  if (rows_ < 0 && reading.empty_rows > 0) {
    reporter_->note(fmt::format("skipped {} with no cell filled", counted(reading.empty_rows, "row")));
  }
  rows_ = reading.rows;
  places_ = reading.places;
  const auto keep = [&](const ColumnPtr& column) {
    columns_[{column->info.name, column->info.kind}] = selection_ ? select_rows(*column, *selection_) : column;
  };
  for (std::size_t c = 0; c < reading.numbers.size(); ++c) {
    if (reading.strays[c].first_row < 0) keep(reading.numbers[c]);
  }
  std::ranges::for_each(reading.categories, keep);
  std::ranges::for_each(reading.texts, keep);
  seconds_ += watch.seconds();
  return reading;
}

/// Numbers with stray words are never a category, nor are many different numbers beside a few words such as "unknown".
void Dataset::refuse_if_numbers(const Column& category) const {
  using enum ParsedCell::Is;
  std::vector<ParsedCell::Is> is;
  for (const std::string& level : category.info.levels) is.push_back(parse_cell(level, files_[0].decimal_mark).is);
  const auto distinct_numbers = std::ranges::count(is, number);
  if (distinct_numbers == 0) return;

  Strays strays;
  std::int64_t numbers = 0;
  for (std::int64_t row = 0; row < rows(); ++row) {
    const std::int32_t code = category.code(row);
    if (code < 0 || is[code] == missing) continue;
    ++(is[code] == word ? strays.words : numbers);
    if (is[code] == number || strays.first_row >= 0) continue;
    strays.first_row = selection_ ? (*selection_)[row] : row;
    strays.first_text = category.info.levels[code];
    strays.first_is = is[code];
  }
  const bool many_numbers = distinct_numbers >= 10 * (std::ranges::count(is, word) + 1);
  if (strays.first_row >= 0 && (many_numbers || are_strays(strays.words, numbers))) {
    fail_stray(category.info.name, strays, true);
  }
}

void Dataset::fail_stray(const std::string& column, const Strays& strays, bool inferred) const {
  const auto cause = [&]() -> std::string {
    if (strays.first_is == ParsedCell::Is::infinite)
      return "is infinite; correct it, or leave it empty if it is missing";
    if (strays.first_is == ParsedCell::Is::ambiguous) {
      return "is ambiguous: its comma or point could mark decimals or thousands; write numbers as 1234.5";
    }
    if (strays.first_text == column) return "repeats the header; remove this line";
    if (!inferred && 2 * strays.words > rows_) {
      return "is not a number, and the model needs one here; give this column a density for categories, or ignore it";
    }
    return fmt::format("is not a number; correct it, or add --missing {} if it means a missing cell{}",
                       quote(strays.first_text), inferred ? ", or write category(...) around the column's name" : "");
  };
  throw Error(fmt::format("{}: column {}: {} {}", places_.of(strays.first_row), quote(column), quote(strays.first_text),
                          cause()));
}

}  // namespace gdm
