#include "model/sequences.hpp"

#include <fmt/format.h>

#include <numeric>

#include "data/text.hpp"

namespace gdm {
namespace {

/// For each row, the first of its sequence that has a cell.
std::vector<std::int64_t> representatives(const Frame& frame, const Column& column, std::string_view rule) {
  if (column.info.kind != Kind::number && column.info.kind != Kind::category)
    throw Error(
        fmt::format("'{}' must be a number or a category, to be drawn once for each sequence", column.info.name));
  const auto value = [&](std::int64_t row) {
    return column.info.kind == Kind::number ? column.number(row) : column.code(row);
  };
  std::vector<std::int64_t> rows(frame.rows);
  for (const Range sequence : sequences_of(frame)) {
    std::int64_t first = sequence.begin;
    for (std::int64_t row = sequence.begin; row < sequence.end; ++row) {
      if (column.is_missing(first)) first = row;
      if (column.is_missing(row) || value(row) == value(first)) continue;
      throw Error(fmt::format("{}: '{}' differs from {} in the same sequence, but {}; correct one of them",
                              frame.place(row), column.info.name, frame.place(first), rule));
    }
    std::fill_n(&rows[sequence.begin], sequence.end - sequence.begin, first);
  }
  return rows;
}

}  // namespace

std::vector<Range> sequences_of(const Frame& frame) {
  std::vector<Range> all;
  for (std::int64_t first = 0; first < frame.rows; first = all.back().end)
    all.push_back({.begin = first, .end = frame.starts ? (*frame.starts)[all.size() + 1] : first + 1});
  return all;
}

void find_sequences(const Model& model, Frame& frame) {
  if (model.spec->sequence == nullptr) return;
  const auto starts = std::make_shared<std::vector<std::int64_t>>(frame.rows > 0 ? 1 : 0);
  const std::string name = model.spec->sequence_column();
  const ColumnPtr ids = name.empty() || frame.data == nullptr ? nullptr : frame.data->column(name, Kind::category);
  std::vector<std::int64_t> seen(ids ? ids->info.levels.size() : 0, -1);
  for (std::int64_t row = 0; ids && row < frame.rows; ++row) {
    const std::int32_t id = ids->code(row);
    if (id < 0) throw Error(fmt::format("{}: the sequence's '{}' is empty; give each row one", frame.place(row), name));
    if (seen[id] >= 0 && seen[id] < row - 1) {
      throw Error(
          fmt::format("{}: the sequence {} of '{}' comes back after a gap: it ended at {}; sort the rows by '{}', or "
                      "give this one another name",
                      frame.place(row), quote(ids->info.levels[id]), name, frame.place(seen[id]), name));
    }
    if (seen[id] < 0 && row > 0) starts->push_back(row);
    seen[id] = row;
  }
  starts->push_back(frame.rows);
  frame.starts = starts;
}

void spread_over_sequences(const Model& model, Frame& frame) {
  if (!model.ties_rows()) return;
  if (frame.weights) representatives(frame, *frame.weights, "a weight counts a whole sequence");
  for (std::size_t id = 0; id < model.variables.size(); ++id) {
    ColumnPtr& column = frame.columns[id];
    if (!model.variables[id].per_sequence || column->missing == column->rows) continue;
    const std::vector<std::int64_t> rows = representatives(frame, *column, "it is drawn once for each");
    if (column->missing > 0) column = gather_rows(*column, rows);
  }
}

ColumnPtr shifted(const Frame& frame, const Column& column, const ColumnInfo& info, std::int64_t shift) {
  std::vector<std::int64_t> rows(frame.rows);
  for (const Range sequence : sequences_of(frame)) {
    for (std::int64_t row = sequence.begin; row < sequence.end; ++row)
      rows[row] = row - shift >= sequence.begin && row - shift < sequence.end ? row - shift : no_row;
  }
  const std::shared_ptr<Column> result = gather_rows(column, rows);
  result->info = info;
  if (info.kind != Kind::category || column.info.levels.size() <= info.levels.size()) return result;
  // A parent's empty level is an empty cell again.
  std::replace_if(
      result->codes(0), result->codes(0) + result->rows,
      [&](std::int32_t code) { return code >= std::ssize(info.levels); }, empty_code);
  result->count_missing();
  return result;
}

void derive_shifts(const Model& model, Frame& frame) {
  std::set<int> changed;
  for (const Derivation& derivation : model.derivations) {
    const bool follows = std::ranges::any_of(derivation.inputs, [&](int id) { return changed.contains(id); });
    if ((derivation.shift() == 0 && !follows) || model.variables[derivation.outputs[0]].modelled) continue;
    derive(model, derivation, frame);
    changed.insert(derivation.outputs.begin(), derivation.outputs.end());
  }
  for (const int id : changed) fill_empty_level(model.variables[id], frame.columns[id]);
}

Frame gather_sequences(const Model& model, const Frame& frame, std::span<const Range> runs, std::int64_t extra) {
  const auto starts = std::make_shared<std::vector<std::int64_t>>(1);
  std::vector<std::int64_t> rows;
  for (const Range run : runs) {
    for (std::int64_t row = run.begin; row < run.end; ++row) rows.push_back(row);
    rows.insert(rows.end(), extra, no_row);
    starts->push_back(std::ssize(rows));
  }
  Frame result = gather_rows(frame, rows);
  result.starts = starts;
  if (extra > 0) spread_over_sequences(model, result);
  return result;
}

}  // namespace gdm
