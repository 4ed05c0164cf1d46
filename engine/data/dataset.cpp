#include "data/dataset.hpp"

#include <fmt/format.h>

#include <gdm/domain.hpp>
#include <gdm/error.hpp>
#include <set>

#include "data/made_columns.hpp"
#include "data/stopwatch.hpp"
#include "data/text.hpp"

namespace gdm {
namespace {

/// Whether the words among a column's cells are few enough to be slips, and not levels.
bool are_strays(std::int64_t words, std::int64_t numbers) {
  return 4 * words <= numbers || (words <= 2 && words < numbers);
}

/// What a column made in memory is, unless its use says otherwise.
bool holds_numbers(const Column& column) {
  if (column.info.kind != Kind::text) return column.info.kind == Kind::number;
  std::int64_t words = 0;
  std::int64_t numbers = 0;
  for (std::int64_t row = 0; row < column.rows; ++row) {
    const ParsedCell::Is is = column.is_missing(row) ? ParsedCell::Is::missing : parse_cell(column.text(row), 0).is;
    if (is != ParsedCell::Is::missing) ++(is == ParsedCell::Is::word ? words : numbers);
  }
  return are_strays(words, numbers);
}

}  // namespace

Dataset::Dataset(const std::vector<std::string>& paths, ReadOptions options, Reporter& reporter)
    : options_(std::move(options)), reporter_(&reporter) {
  const Stopwatch watch;
  if (paths.empty()) throw Error("a table needs at least one file");
  for (const std::string& path : paths) files_.emplace_back(path, options_);
  const CsvFile& first = files_.front();
  name_ = first.input.name();
  for (std::size_t c = 0; c < first.header.size(); ++c) {
    if (first.header[c].empty()) continue;
    header_.push_back(first.header[c]);
    looks_numeric_.emplace(first.header[c], first.looks_numeric[c]);
  }
  seconds_ = watch.seconds();
}

Dataset::Dataset(std::string name, const Table& table, Reporter& reporter)
    : name_(std::move(name)), reporter_(&reporter), rows_(table.rows) {
  for (const ColumnPtr& column : table.columns) add(column);
}

void Dataset::add(const ColumnPtr& column) {
  const std::string& name = column->info.name;
  if (column->rows != rows()) {
    throw Error(fmt::format("column {} has {}, but the table has {}", quote(name), counted(column->rows, "cell"),
                            counted(rows(), "row")));
  }
  made_[name] = column;
  if (name.empty()) return;
  if (!has(name)) header_.push_back(name);
  looks_numeric_[name] = holds_numbers(*column);
  std::erase_if(columns_, [&](const auto& entry) { return entry.first.first == name; });
}

Dataset Dataset::with(const ColumnPtr& column) const {
  Dataset result = *this;
  result.add(column);
  return result;
}

Dataset Dataset::weighted(std::span<const double> weights) const {
  if (std::ssize(weights) != rows()) {
    throw Error(
        fmt::format("{} has {}, so it needs as many weights, not {}", name_, counted(rows(), "row"), weights.size()));
  }
  for (std::int64_t row = 0; row < rows(); ++row) {
    if (!contains(nonnegative, weights[row]))
      throw Error(fmt::format("weight {} is {}; a weight must be finite, and 0 or more", row + 1, weights[row]));
  }
  Dataset result = *this;
  result.weights_ = column_of_numbers("weight", weights);
  return result;
}

std::string Dataset::place(std::int64_t row) const {
  if (selection_) row = (*selection_)[row];
  return files_.empty() ? fmt::format("{}, row {}", name_, row + 1) : places_.of(row);
}

void Dataset::load_made(const Request& request) {
  const std::string& name = request.name;
  if (!made_.contains(name)) throw Error(fmt::format("{}: there is no column {}", name_, quote(name)));
  const Column& made = *made_.at(name);
  const Kind kind = request.kind.value_or(likely_kind(name));
  if (!request.kind) kinds_[name] = kind;
  if (columns_.contains({name, kind})) return;
  if (kind != Kind::number) {
    std::vector<std::string> texts;
    for (std::int64_t row = 0; row < made.rows; ++row) texts.push_back(cell_text(made, row));
    columns_[{name, kind}] = column_of_texts(name, texts, kind);
    return;
  }
  const auto number_in = [&](std::int64_t row) {
    if (made.is_missing(row)) return missing_number;
    if (made.info.kind == Kind::number) return made.number(row);
    const ParsedCell cell = parse_cell(cell_text(made, row), 0);
    if (cell.is == ParsedCell::Is::number) return cell.value;
    if (cell.is == ParsedCell::Is::missing) return missing_number;
    throw Error(fmt::format("{}: column {}: {} is not a number; correct it, or leave it empty if it is missing",
                            place(row), quote(name), quote(cell_text(made, row))));
  };
  std::vector<double> numbers;
  for (std::int64_t row = 0; row < made.rows; ++row) numbers.push_back(number_in(row));
  columns_[{name, kind}] = column_of_numbers(name, numbers);
}

void Dataset::load(const std::vector<Request>& requests) {
  // A column without a kind is read as its first rows suggest, and again if the rest prove that wrong.
  std::map<Kind, std::set<std::string>> wanted;
  std::set<std::string> must_be_numbers;
  std::set<std::string> undecided;
  for (const auto& [name, kind] : requests) {
    if (files_.empty() || made_.contains(name)) {
      load_made({.name = name, .kind = kind});
      continue;
    }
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
  for (auto& [name, column] : result.made_) column = gather_rows(*column, kept);
  if (weights_) result.weights_ = gather_rows(*weights_, kept);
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
