#include "design.hpp"

#include <gdm/kernels.hpp>

namespace gdm::plugins {

Design::Design(const std::vector<ColumnInfo>& columns, std::vector<Input> described) : inputs(std::move(described)) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i].kind = columns[i].kind;
    if (inputs[i].kind != Kind::number) continue;
    inputs[i].first = dense;
    dense += inputs[i].size = inputs[i].gaps ? 2 : 1;
  }
  features = dense;
  for (const Kind kind : {Kind::category, Kind::counts}) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].kind != kind) continue;
      inputs[i].first = features;
      features = inputs[i].feature_of(static_cast<std::int32_t>(columns[i].levels.size()));
      inputs[i].size = features - inputs[i].first;
    }
  }
}

std::vector<std::string> Design::names(const std::vector<ColumnInfo>& columns) const {
  std::vector<std::string> result(features);
  result[0] = "intercept";
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = inputs[i];
    const ColumnInfo& column = columns[i];
    if (input.kind == Kind::number) result[input.first] = column.name;
    if (input.kind == Kind::number && input.gaps) result[input.first + 1] = missing_term(column);
    if (input.kind == Kind::category) result[input.feature_of(unseen_code)] = "unseen(" + column.name + ")";
    if (input.kind == Kind::category) result[input.feature_of(empty_code)] = column.name + '=';
    for (int level = 0; level < std::ssize(column.levels); ++level)
      result[input.feature_of(level)] = column.name + '=' + column.levels[level];
  }
  return result;
}

double intercept_at_zero(const Design& design, const std::vector<double>& weights, int outputs, int output) {
  double intercept = weights[output];
  for (const Design::Input& input : design.inputs) {
    if (input.kind == Kind::number)
      intercept -= input.centre * weights[static_cast<std::size_t>(input.first) * outputs + output];
  }
  return intercept;
}

void DesignBlock::load(const Design& design, const Block& block) {
  rows = block.rows;
  const Panel panel = dense_.reserve(design.dense);
  std::fill_n(panel[0], block_rows, 1.0);
  for (std::size_t i = 0; i < design.inputs.size(); ++i) {
    const Design::Input& input = design.inputs[i];
    if (input.kind != Kind::number) continue;
    const double* x = block.columns[i].numbers;
    double* __restrict out = panel[input.first];
    subtract_column(x, {.size = rows}, input.centre, out);
    if (input.gaps)
      std::transform(x, x + rows, panel[input.first + 1], [](double cell) { return std::isnan(cell) ? 1.0 : 0.0; });
    if (block.columns[i].complete) continue;
    const double fill = input.mean - input.centre;
    std::transform(out, out + rows, out, [=](double cell) { return std::isnan(cell) ? fill : cell; });
  }
  if (design.features > design.dense) load_sparse(design, block);
  if (design.basis.empty()) return;
  const std::vector<double> no_bias(design.dense);
  gdm::multiply(panel, design.dense, rows, design.basis.data(), no_bias.data(), design.dense,
                spare_.reserve(design.dense));
  std::swap(dense_, spare_);
}

void DesignBlock::expand(const Design& design, std::span<const int> columns, Panel out) {
  for (int f = 0; f < design.features; ++f) {
    if (columns[f] < 0) continue;
    std::fill_n(out[columns[f]], padded(rows), 0.0);
    if (f < design.dense) std::copy_n(dense()[f], rows, out[columns[f]]);
  }
  for (int row = 0; row < rows && design.features > design.dense; ++row) {
    for (const Entry entry : sparse(row)) {
      if (columns[entry.feature] >= 0) out[columns[entry.feature]][row] = entry.value;
    }
  }
}

void DesignBlock::load_sparse(const Design& design, const Block& block) {
  const auto categories = std::ranges::count(design.inputs, Kind::category, &Design::Input::kind);
  starts_.resize(rows + 1);
  for (int row = 0; row <= rows; ++row) starts_[row] = row * categories;
  for (const Cells& cells : block.columns) {
    for (int row = 0; row <= rows && cells.starts != nullptr; ++row)
      starts_[row] += cells.starts[row] - cells.starts[0];
  }
  entries_.resize(starts_[rows]);
  std::array<Entry*, block_rows> next;
  for (int row = 0; row < rows; ++row) next[row] = entries_.data() + starts_[row] + categories;
  std::ptrdiff_t place = -categories;
  for (std::size_t i = 0; i < design.inputs.size(); ++i) {
    if (design.inputs[i].kind != Kind::category) continue;
    const std::int32_t* codes = block.columns[i].codes;
    const int first = design.inputs[i].feature_of(0);
    for (int row = 0, end = rows; row < end; ++row) next[row][place] = {.feature = first + codes[row], .value = 1};
    ++place;
  }
  for (std::size_t i = 0; i < design.inputs.size(); ++i) {
    const Cells& cells = block.columns[i];
    for (int row = 0; row < rows && cells.starts != nullptr; ++row) {
      for (auto e = cells.starts[row]; e < cells.starts[row + 1]; ++e) {
        *next[row]++ = {.feature = design.inputs[i].first + cells.codes[e], .value = cells.numbers[e]};
      }
    }
  }
}

void DesignBlock::multiply(const Design& design, const double* weights, int outputs, Panel out) {
  gdm::multiply(dense().from(1), design.dense - 1, rows, weights + outputs, weights, outputs, out);
  if (design.features == design.dense) return;
  for_output_groups(0, outputs, [&]<int Size>(int first) {
    using Group = Eigen::Array<double, Size, 1>;
    for (int row = 0; row < rows; ++row) {
      Group sum = Group::Zero();
      for (const auto& [feature, value] : sparse(row))
        sum += value * Group::Map(weights + static_cast<std::ptrdiff_t>(feature) * outputs + first);
      for (int k = 0; k < Size; ++k) out[first + k][row] += sum[k];
    }
  });
}

}  // namespace gdm::plugins
