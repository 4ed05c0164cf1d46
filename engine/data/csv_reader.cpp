#include "data/csv_reader.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/concurrent_queue.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <deque>
#include <gdm/error.hpp>
#include <unordered_map>

#include "data/text.hpp"

namespace gdm {
namespace {

constexpr std::int64_t chunk_bytes = 512 << 10;

FieldPlan plan_fields(const CsvFile& file, const Reading& reading, const ReadOptions& options) {
  FieldPlan plan{
      .file = &file, .fields = std::vector<FieldPlan::Field>(file.header.size()), .missing = options.missing};
  std::unordered_map<std::string_view, std::size_t> positions;
  for (std::size_t f = 0; f < file.header.size(); ++f) positions.emplace(file.header[f], f);
  const auto field = [&](const std::string& name) -> FieldPlan::Field& {
    if (const auto found = positions.find(name); found != positions.end()) return plan.fields[found->second];
    throw Error(
        fmt::format("{}: there is no column {}; all files need the same columns", file.input.name(), quote(name)));
  };
  for (const auto& column : reading.numbers) field(column->info.name).number = plan.numbers++;
  for (const auto& column : reading.categories) field(column->info.name).category = plan.categories++;
  for (const auto& column : reading.texts) field(column->info.name).text = plan.texts++;
  return plan;
}

/// All columns of one block of rows, side by side in memory.
struct Store {
  double* numbers;
  std::int32_t* codes;
  std::string_view* texts;
};

/// A chunk on its way from the file into the table.
struct Parcel {
  Chunk chunk;
  std::vector<Extent> extents;  // of the numbers in all the chunks that it has carried
  double share_read = 0;
  std::int64_t first_row = 0;
  std::vector<Store> stores;                     // the blocks that its rows fall in
  std::vector<std::vector<std::int32_t>> codes;  // from the chunk's codes, counted from `empty_code`, to the table's
};

/// Chunks are read in order, parsed in parallel, given their rows and codes in order, and copied in parallel.
class Reader {
 public:
  Reader(Reading& reading, Reporter& reporter)
      : reading_(reading), reporter_(reporter), dictionaries_(reading.categories.size()) {}

  void read(const FieldPlan& plan, Arena& arena) {
    const CsvFile& file = *plan.file;
    std::int64_t offset = file.body_offset;
    line_ = file.body_line;
    const auto fetch = [&](Parcel& parcel) {
      offset += file.read_records(offset, chunk_bytes, parcel.chunk.text);
      parcel.share_read = static_cast<double>(offset) / static_cast<double>(file.input.size());
      return &parcel;
    };
    if (offset >= file.input.size()) return;
    if (file.input.size() - offset <= chunk_bytes) {  // starting threads would take longer than the file
      Parcel& parcel = *fetch(spare_parcel());
      parcel.chunk.parse(plan);
      place(parcel, file, arena);
      copy(parcel);
      return;
    }
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
                           tbb::make_filter<void, Parcel*>(serial_in_order, [&](tbb::flow_control& control) -> Parcel* {
                             if (offset < file.input.size()) return fetch(spare_parcel());
                             return control.stop(), nullptr;
                           }) & tbb::make_filter<Parcel*, Parcel*>(parallel, [&](Parcel* parcel) {
                             return parcel->chunk.parse(plan), parcel;
                           }) & tbb::make_filter<Parcel*, Parcel*>(serial_in_order, [&](Parcel* parcel) {
                             return place(*parcel, file, arena), parcel;
                           }) & tbb::make_filter<Parcel*, void>(parallel, [&](Parcel* parcel) { copy(*parcel); }));
  }

  void finish() {
    for (std::size_t c = 0; c < reading_.numbers.size(); ++c) {
      Column& column = *reading_.numbers[c];
      column.rows = reading_.rows;
      column.blocks.reserve(stores_.size());
      for (const Store& store : stores_) column.blocks.push_back({.numbers = store.numbers + c * block_stride});
      for (const Parcel& parcel : parcels_) column.extent.merge(parcel.extents[c]);
      if (reading_.strays[c].missing > 0) column.count_missing();
    }
    for (std::size_t c = 0; c < reading_.categories.size(); ++c) {
      Column& column = *reading_.categories[c];
      column.rows = reading_.rows;
      for (const Store& store : stores_) column.blocks.push_back({.codes = store.codes + c * block_stride});
      for (std::int32_t code = 0; code < dictionaries_[c].size(); ++code) {
        column.info.levels.emplace_back(dictionaries_[c][code]);
      }
      column.count_missing();
    }
    for (std::size_t c = 0; c < reading_.texts.size(); ++c) {
      Column& column = *reading_.texts[c];
      column.rows = reading_.rows;
      for (const Store& store : stores_) column.blocks.push_back({.texts = store.texts + c * block_stride});
      column.count_missing();
    }
  }

 private:
  Parcel& spare_parcel() {
    Parcel* parcel = nullptr;
    return spare_.try_pop(parcel) ? *parcel : parcels_.emplace_back();
  }

  void place(Parcel& parcel, const CsvFile& file, Arena& arena) {
    const Chunk& chunk = parcel.chunk;
    if (chunk.fault)
      throw Error(fmt::format("{}:{}: {}", file.input.name(), line_ + chunk.fault->line, chunk.fault->cause));
    parcel.first_row = reading_.rows;
    for (const auto [row, line] : chunk.marks)
      reading_.places.mark(reading_.rows + row, file.input.name(), line_ + line);
    for (std::size_t c = 0; c < chunk.strays.size(); ++c) add_strays(reading_.strays[c], chunk.strays[c]);
    reading_.rows += chunk.rows;
    reading_.empty_rows += chunk.empty_rows;
    line_ += chunk.lines;

    while (std::ssize(stores_) < blocks_for(reading_.rows)) {
      stores_.push_back({.numbers = arena.allocate<double>(reading_.numbers.size() * block_stride),
                         .codes = arena.allocate<std::int32_t>(reading_.categories.size() * block_stride),
                         .texts = arena.allocate<std::string_view>(reading_.texts.size() * block_stride)});
    }
    parcel.stores.assign(stores_.begin() + parcel.first_row / block_rows, stores_.end());
    parcel.codes.resize(dictionaries_.size());
    for (std::size_t c = 0; c < dictionaries_.size(); ++c) {
      parcel.codes[c].assign(1, empty_code);
      for (std::int32_t code = 0; code < chunk.dictionaries[c].size(); ++code) {
        parcel.codes[c].push_back(dictionaries_[c].insert(chunk.dictionaries[c][code]));
      }
    }
    reporter_.progress("reading " + file.input.name(), parcel.share_read);
  }

  void add_strays(Strays& total, const Strays& more) const {
    total.missing += more.missing;
    total.words += more.words;
    if (total.first_row >= 0 || more.first_row < 0) return;
    total.first_row = reading_.rows + more.first_row;
    total.first_text = more.first_text;
    total.first_is = more.first_is;
  }

  void copy(Parcel& parcel) {
    const std::size_t numbers = reading_.numbers.size();
    const std::size_t categories = reading_.categories.size();
    parcel.extents.resize(numbers);
    std::int64_t done = 0;
    for (const Store& store : parcel.stores) {
      const std::int64_t start = (parcel.first_row + done) % block_rows;
      const std::int64_t rows = std::min(block_rows - start, parcel.chunk.rows - done);
      for (std::size_t c = 0; c < numbers; ++c) {
        const double* from = parcel.chunk.numbers.data() + done * numbers + c;
        double* to = store.numbers + c * block_stride + start;
        for (std::int64_t row = 0; row < rows; ++row) to[row] = from[row * numbers];
        parcel.extents[c].add(to, rows);
      }
      for (std::size_t c = 0; c < categories; ++c) {
        const std::int32_t* from = parcel.chunk.codes.data() + done * categories + c;
        std::int32_t* to = store.codes + c * block_stride + start;
        for (std::int64_t row = 0; row < rows; ++row) to[row] = parcel.codes[c][from[row * categories] - empty_code];
      }
      for (std::size_t c = 0, texts = reading_.texts.size(); c < texts; ++c) {
        std::string_view* to = store.texts + c * block_stride + start;
        for (std::int64_t row = 0; row < rows; ++row) to[row] = parcel.chunk.texts[(done + row) * texts + c];
        reading_.texts[c]->arena->adopt({to, to + rows});
      }
      done += rows;
    }
    spare_.push(&parcel);
  }

  Reading& reading_;
  Reporter& reporter_;
  std::int64_t line_ = 0;
  std::vector<Store> stores_;
  std::vector<Dictionary> dictionaries_;
  std::deque<Parcel> parcels_;
  tbb::concurrent_queue<Parcel*> spare_;
};

}  // namespace

void Places::mark(std::int64_t row, const std::string& file, std::int64_t line) {
  if (files_.empty() || files_.back() != file) files_.push_back(file);
  marks_.push_back({.row = row, .line = line, .file = files_.size() - 1});
}

std::string Places::of(std::int64_t row) const {
  const Mark& mark = *std::prev(std::ranges::upper_bound(marks_, row, {}, &Mark::row));
  return fmt::format("{}:{}", files_[mark.file], mark.line + row - mark.row);
}

Reading read_columns(const std::vector<CsvFile>& files, const std::vector<ColumnInfo>& columns,
                     const ReadOptions& options, Reporter& reporter) {
  const auto arena = std::make_shared<Arena>();
  Reading reading;
  for (const ColumnInfo& info : columns) {
    auto& of_its_kind = info.kind == Kind::number ? reading.numbers
                        : info.kind == Kind::text ? reading.texts
                                                  : reading.categories;
    of_its_kind.push_back(std::make_shared<Column>(info, 0, arena));
  }
  reading.strays.resize(reading.numbers.size());
  Reader reader(reading, reporter);
  for (const CsvFile& file : files) reader.read(plan_fields(file, reading, options), *arena);
  reader.finish();
  return reading;
}

}  // namespace gdm
