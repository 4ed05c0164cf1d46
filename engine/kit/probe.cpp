#include "kit/probe.hpp"

namespace gdm::kit {
namespace {

void add_words(const Row& row, CellWriter& to) {
  for (int word = 0; word < std::ssize(row); ++word) {
    if (!(row[word] > 0)) continue;
    to.codes.push_back(word);
    to.numbers.push_back(row[word]);
  }
  to.starts.push_back(to.codes.size());
  to.absent.push_back(std::isnan(row[0]) ? 1 : 0);
}

Row read_row(const Layout& layout, std::span<const CellWriter> columns, int row, std::size_t width) {
  Row cells(width);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const CellWriter& own = columns[j];
    if (layout.columns[j].kind == Kind::counts) {
      for (auto entry = own.starts.at(row); entry < own.starts.at(row + 1); ++entry)
        cells.at(own.codes.at(entry)) = own.numbers.at(entry);
    } else {
      cells[j] = layout.columns[j].kind == Kind::number ? own.numbers.at(row) : own.codes.at(row);
    }
  }
  return cells;
}

}  // namespace

MadeBlock::MadeBlock(const Layout& layout, std::span<const Row> rows, int level)
    : writers(layout.columns.size()), group{.level = level, .size = static_cast<int>(rows.size())} {
  for (std::size_t j = 0; j < writers.size(); ++j) {
    CellWriter& own = writers[j];
    Cells& view = cells.emplace_back();
    const Kind kind = layout.columns[j].kind;
    if (kind == Kind::counts) own.starts = {0};
    for (const Row& row : rows) {
      view.complete = view.complete && !std::isnan(row[j]);
      if (kind == Kind::number) own.numbers.push_back(row[j]);
      if (kind == Kind::category) own.codes.push_back(std::isnan(row[j]) ? empty_code : static_cast<int>(row[j]));
      if (kind == Kind::counts) add_words(row, own);
    }
    if (kind != Kind::category) view.numbers = own.numbers.data();
    if (kind != Kind::number) view.codes = own.codes.data();
    if (kind != Kind::counts) continue;
    view.starts = own.starts.data();
    view.absent = own.absent.data();
  }
}

Numbers Probe::scores(const RowList& rows) const {
  Numbers result(rows.size() + block_stride);
  for (std::size_t first = 0; first < rows.size(); first += block_rows) {
    const MadeBlock made(layout, std::span(rows).subspan(first, std::min<std::size_t>(block_rows, rows.size() - first)),
                         level);
    distribution->score(made.block(), made.groups(), {.data = &result[first]}, Need::absolute);
  }
  result.resize(rows.size());
  return result;
}

RowList Probe::draws(const Row& given, int size, std::uint64_t seed) const {
  const MadeBlock made(layout, RowList(block_rows, given), level);
  RowList result;
  while (std::ssize(result) < size) {
    std::vector<Random> randoms;
    for (int row = 0; row < block_rows; ++row) randoms.emplace_back(seed, result.size() + row);
    std::vector<CellWriter> out = layout.columns[0].kind == Kind::counts ? std::vector<CellWriter>(1) : made.writers;
    if (!distribution->sample(made.block(), made.groups(), randoms, out)) return {};
    for (int row = 0; row < block_rows; ++row) result.push_back(read_row(layout, out, row, given.size()));
  }
  result.resize(size);
  return result;
}

std::optional<double> Probe::probability(double lower, double upper, const Row& given) const {
  const MadeBlock made(layout, {&given, 1}, level);
  Numbers out(block_stride);
  if (!distribution->probability(made.block(), 0, made.groups(), &lower, &upper, {.data = out.data()})) return {};
  return out[0];
}

std::optional<Spread> Probe::moments(const Row& given) const {
  const MadeBlock made(layout, {&given, 1}, level);
  Numbers means(block_stride);
  Numbers variances(block_stride);
  if (!distribution->moments(made.block(), 0, made.groups(), {.data = means.data()}, {.data = variances.data()}))
    return {};
  return Spread{.mean = means[0], .variance = variances[0]};
}

}  // namespace gdm::kit
