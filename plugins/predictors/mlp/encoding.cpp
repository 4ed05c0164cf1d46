#include "encoding.hpp"

#include <gdm/moments.hpp>

namespace gdm::plugins {
namespace {

constexpr double farthest = 1e9;  // so that sums stay finite in single precision

class Tallies final : public Accumulator {
 public:
  struct Column {
    Moments moments;
    bool gaps = false;
    std::vector<double> squares;  // by input
  };

  explicit Tallies(const std::vector<ColumnInfo>& infos) : columns(infos.size()) {
    for (std::size_t i = 0; i < infos.size(); ++i) {
      if (infos[i].kind != Kind::number)
        columns[i].squares.resize(infos[i].levels.size() - (infos[i].kind == Kind::category ? unseen_code : 0));
    }
  }

  void add(const Block& block, const Group& rows) override {
    for (int i = 0; i < rows.size; ++i) weight += rows.weight(rows.row(i));
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const Cells& cells = block.columns[c];
      Column& column = columns[c];
      const bool is_number = cells.starts == nullptr && cells.numbers != nullptr;
      if (is_number) column.moments.add(cells, rows);
      for (int i = 0; i < rows.size && !(is_number && cells.complete); ++i) {
        const int row = rows.row(i);
        if (is_number) {
          column.gaps = column.gaps || (cells.missing(row) && rows.weight(row) > 0);
        } else if (cells.starts == nullptr) {
          column.squares[cells.codes[row] - unseen_code] += rows.weight(row);
        } else {
          for (auto e = cells.starts[row]; e < cells.starts[row + 1]; ++e)
            column.squares[cells.codes[e]] += rows.weight(row) * cells.numbers[e] * cells.numbers[e];
        }
      }
    }
  }

  void merge(Accumulator& later) override {
    const auto& other = static_cast<Tallies&>(later);
    weight += other.weight;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      Column& column = columns[c];
      column.moments.merge(other.columns[c].moments);
      column.gaps = column.gaps || other.columns[c].gaps;
      std::ranges::transform(column.squares, other.columns[c].squares, column.squares.begin(), std::plus());
    }
  }

  std::vector<Column> columns;
  double weight = 0;
};

}  // namespace

Encoding::Encoding(const std::vector<ColumnInfo>& infos, std::vector<Column> described)
    : columns(std::move(described)) {
  for (const Kind kind : {Kind::number, Kind::category, Kind::counts}) {
    for (std::size_t i = 0; i < infos.size(); ++i) {
      if (infos[i].kind != kind) continue;
      Column& column = columns[i];
      column.kind = kind;
      column.first = inputs;
      inputs = column.input_of(kind == Kind::number ? 1 + (column.gaps ? 1 : 0) : std::ssize(infos[i].levels));
      column.size = inputs - column.first;
    }
    if (kind == Kind::number) dense = inputs;
  }
}

Encoding Encoding::read(const std::vector<ColumnInfo>& infos, const State& state) {
  std::vector<Column> columns(infos.size());
  for (std::size_t i = 0; i < infos.size(); ++i) {
    columns[i].mean = array_of(state, "means", infos.size())[i];
    columns[i].scale = array_of(state, "scales", infos.size())[i];
    columns[i].gaps = array_of(state, "gaps", infos.size())[i] != 0;
  }
  return {infos, columns};
}

void Encoding::write(State& state) const {
  for (const Column& column : columns) {
    state["means"].push_back(column.mean);
    state["scales"].push_back(column.scale);
    state["gaps"].push_back(column.gaps ? 1 : 0);
  }
}

Survey survey(const std::vector<ColumnInfo>& infos, const Rows& rows, std::set<Finding>& findings) {
  const auto tallies = rows.reduce<Tallies>(1, infos);
  std::vector<Encoding::Column> columns(infos.size());
  for (int i = 0; i < std::ssize(infos); ++i) {
    if (infos[i].kind != Kind::number) continue;
    const Moments& moments = tallies.columns[i].moments;
    if (!std::isfinite(moments.variance()))
      throw ArgumentError({}, "the numbers of '" + infos[i].name + "' are too large to square", "rescale them");
    columns[i] = {.mean = moments.mean(),
                  .scale = moments.variance() > 0 ? 1 / std::sqrt(moments.variance()) : 0,
                  .gaps = tallies.columns[i].gaps && moments.weight() > 0};
    if (columns[i].scale == 0 && !columns[i].gaps && tallies.weight > 0)
      findings.insert({moments.weight() > 0 ? Finding::What::constant_column : Finding::What::empty_column, i});
  }
  Survey result{.encoding = {infos, columns}, .mean_squares = {}};
  result.mean_squares.resize(result.encoding.inputs);
  for (std::size_t i = 0; i < infos.size() && tallies.weight > 0; ++i) {
    const Encoding::Column& column = result.encoding.columns[i];
    double* out = result.mean_squares.data() + column.first;
    std::ranges::transform(tallies.columns[i].squares, out, [&](double sum) { return sum / tallies.weight; });
    const double present = tallies.columns[i].moments.weight() / tallies.weight;
    if (column.scale > 0) out[0] = present;
    if (column.gaps) out[1] = 1 - present;
  }
  return result;
}

Inputs EncodedBlock::load(const Encoding& encoding, const Block& block, int spare) {
  const int rows = block.rows;
  dense_.reshape(encoding.dense, rows + 2 * Matrix::lanes);  // not a power of two, which would alias in the cache
  entries_.clear();
  for (std::size_t i = 0; i < encoding.columns.size(); ++i) {
    const Encoding::Column& column = encoding.columns[i];
    const Cells& cells = block.columns[i];
    if (column.kind == Kind::number) {
      const double* x = cells.numbers;
      // A batch's cells in one column are too few for the processor to see the next ones coming.
      const double* later = block.columns[std::min(i + 1, block.columns.size() - 1)].numbers;
      for (int row = 0; row < rows && later != nullptr; row += 8) __builtin_prefetch(later + row);
      std::transform(x, x + rows, dense_[column.first], [mean = column.mean, scale = column.scale](double cell) {
        const auto z = static_cast<float>((cell - mean) * scale);
        return std::isnan(z) ? 0 : std::min(std::max(z, -float{farthest}), float{farthest});
      });
      if (column.gaps) std::transform(x, x + rows, dense_[column.first + 1], [](double z) { return std::isnan(z); });
      for (int k = 0; k < column.size; ++k) std::fill_n(dense_[column.first + k] + rows, spare, 0.0F);
    } else if (column.kind == Kind::category) {
      for (int row = 0; row < rows; ++row) entries_.push_back({row, column.input_of(cells.codes[row]), 1});
    } else {
      for (int row = 0; row < rows; ++row) {
        for (auto e = cells.starts[row]; e < cells.starts[row + 1]; ++e)
          entries_.push_back({row, column.input_of(cells.codes[e]), static_cast<float>(cells.numbers[e])});
      }
    }
  }
  View dense = dense_.view().transposed();
  dense.rows = rows + spare;
  return {.dense = dense, .sparse = entries_};
}

}  // namespace gdm::plugins
