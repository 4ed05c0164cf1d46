#include "api/tables.hpp"

#include <fmt/format.h>

#include <gdm/error.hpp>
#include <gdm/random.hpp>

#include "data/text.hpp"
#include "dsl/suggest.hpp"

namespace gdm {

char separator_named(const std::string& text) {
  if (text == "tab" || text == "\\t" || text == "\t") return '\t';
  if (text.size() != 1 || text.find_first_of("\".+-") == 0) return 0;
  return text == " " || std::ispunct(static_cast<unsigned char>(text[0])) != 0 ? text[0] : '\0';
}

std::int64_t count_rows(Dataset& data) {
  data.load({});
  return data.rows();
}

ColumnPtr column_of(Dataset& data, const std::string& name, std::optional<Kind> kind) {
  if (!data.has(name)) {
    throw Error(fmt::format("{}: there is no column {}; {}", data.name(), quote(name),
                            dsl::suggest(name, data.header(), "columns")));
  }
  data.load({{.name = name, .kind = kind}});
  return data.column(name, kind ? *kind : data.kind_of(name));
}

Table as_written(Dataset& data) {
  std::vector<Dataset::Request> requests;
  if (data.has_index()) requests.push_back({.name = "", .kind = Kind::text});
  for (const std::string& name : data.header()) requests.push_back({.name = name, .kind = Kind::text});
  data.load(requests);
  Table table{.rows = data.rows(), .columns = {}};
  for (const Dataset::Request& request : requests) table.columns.push_back(data.column(request.name, Kind::text));
  return table;
}

std::pair<Dataset, Dataset> split(Dataset& data, double share, std::uint64_t seed) {
  if (!(share >= 0 && share <= 1)) throw Error(fmt::format("the share of a split is from 0 to 1, not {}", share));
  const std::vector<std::int64_t> ranks = shuffled_order(count_rows(data), seed);
  const std::int64_t size = std::llround(share * static_cast<double>(data.rows()));
  std::vector<std::int64_t> first;
  std::vector<std::int64_t> rest;
  for (std::int64_t row = 0; row < data.rows(); ++row) (ranks[row] < size ? first : rest).push_back(row);
  return {data.select(std::move(first)), data.select(std::move(rest))};
}

Dataset resample(Dataset& data, std::uint64_t seed) {
  std::vector<std::int64_t> rows(count_rows(data));
  Random random(seed, 0);
  for (std::int64_t& row : rows) row = static_cast<std::int64_t>(random() % rows.size());
  return data.select(std::move(rows));
}

std::shared_ptr<Dataset> Batch::dataset() const {
  if (!range_) return table_;
  if (order_->empty()) *order_ = shuffled_order(table_->rows(), shuffling_seed);
  if (!own_)
    own_ = std::make_shared<Dataset>(table_->select({order_->begin() + range_->begin, order_->begin() + range_->end}));
  return own_;
}

std::vector<Batch> batches(const std::shared_ptr<Dataset>& data, std::int64_t size, std::uint64_t seed) {
  if (size < 1) throw Error(fmt::format("a batch needs at least one row, not {}", size));
  const std::int64_t rows = count_rows(*data);
  Batch batch(data);
  batch.order_ = std::make_shared<std::vector<std::int64_t>>();
  std::vector<Batch> all;
  for (const std::int64_t index : shuffled_order(rows == 0 ? 0 : (rows - 1) / size + 1, seed)) {
    batch.range_ = Range{.begin = index * size, .end = index * size + std::min(size, rows - index * size)};
    all.push_back(batch);
  }
  return all;
}

}  // namespace gdm
