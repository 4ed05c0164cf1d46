#include "model/row_parameters.hpp"

#include <gdm/jet.hpp>
#include <numeric>

#include "model/coordinates.hpp"

namespace gdm {

RowParameters::RowParameters(const Model& model, const Factor& factor)
    : line_(*factor.line),
      source_(model.spec->program.source),
      layout_(factor.layout),
      input_ends_(factor.input_ends),
      offset_means_(factor.offset_means) {
  for (std::size_t p = 0; p < factor.values.size(); ++p) {
    firsts_.push_back(width() +
                      static_cast<int>(coordinate_count(line_.parameters()[p].domain, factor.values[p].size)));
    links_.push_back(line_.formulas[p] ? line_.formulas[p]->link.as<CurvedLink>() : nullptr);
    if (line_.formulas[p]) varying_ |= 1U << p;
  }
}

bool RowParameters::is_bent(int parameter) const {
  const std::optional<FormulaSpec>& formula = line_.formulas[parameter];
  const Domain domain = line_.parameters()[parameter].domain;
  return formula && (links_[parameter] != nullptr ||
                     (formula->range != domain && (formula->range != positive || domain != nonnegative)));
}

Block RowParameters::inputs(const Block& block, int predictor) const {
  const int first = predictor > 0 ? input_ends_[predictor - 1] : 0;
  return {.rows = block.rows,
          .columns = block.columns.subspan(layout_.columns.size() + first, input_ends_[predictor] - first)};
}

void RowParameters::evaluate(const Block& block, const Predict& predict, Panel out, Panel scratch, Panel slopes,
                             Panel curves) const {
  for (int p = 0; p < std::ssize(line_.formulas); ++p) {
    if (!line_.formulas[p]) continue;
    const Panel sums = out.from(first(p));
    bool started = false;
    for (int k = 0; k < std::ssize(line_.predictors); ++k) {
      if (line_.predictors[k].parameter != p) continue;
      predict(k, inputs(block, k), started ? scratch : sums);
      for (int c = 0; c < width(p) && started; ++c)
        std::transform(sums[c], sums[c] + block.rows, scratch[c], sums[c], std::plus());
      started = true;
    }
    for (int c = 0; c < width(p) && !started; ++c) std::fill_n(sums[c], block.rows, 0.0);
    add_offsets(p, block, sums);
    for (int c = first(p); c < first(p + 1); ++c) {
      if (is_bent(p)) bend(p, block.rows, out[c], slopes[c], curves[c]);
      if (!line_.formulas[p]->direct) continue;
      std::transform(out[c], out[c] + block.rows, out[c],
                     [domain = line_.parameters()[p].domain](double x) { return to_coordinate(domain, x); });
    }
  }
}

void RowParameters::add_offsets(int parameter, const Block& block, Panel sums) const {
  const std::span<const Cells> columns = block.columns.last(line_.offsets.size());
  const double constant = line_.formulas[parameter]->constant;
  for (int c = 0; c < width(parameter); ++c) {
    double* __restrict sum = sums[c];
    for (int row = 0; row < block.rows && constant != 0; ++row) sum[row] += constant;
    for (std::size_t o = 0; o < columns.size(); ++o) {
      if (line_.offsets[o].parameter != parameter) continue;
      const double* x = columns[o].numbers;
      const double sign = line_.offsets[o].sign;
      const double fill = offset_means_.empty() ? 1 : offset_means_[o];  // without means, no row that counts has a gap
      for (int row = 0; row < block.rows; ++row) sum[row] += sign * (std::isnan(x[row]) ? fill : x[row]);
    }
  }
}

void RowParameters::bend(int parameter, int rows, double* sum, double* slope, double* curve) const {
  if (links_[parameter] != nullptr) {
    links_[parameter]->apply(rows, sum, slope, curve);
  } else {
    std::fill_n(slope, rows, 1.0);
    std::fill_n(curve, rows, 0.0);
  }
  const Domain range = line_.formulas[parameter]->range;
  const Domain domain = line_.parameters()[parameter].domain;
  for (int row = 0; row < rows && range != domain; ++row) {
    Jet<1> inner = sum[row];
    inner.first[0] = slope[row];
    inner.second[0] = curve[row];
    const Jet<1> value = from_coordinate(range, inner);
    const Jet<1> coordinate = domain == real ? value : log(value);
    sum[row] = coordinate.value;
    slope[row] = coordinate.first[0];
    curve[row] = coordinate.second[0];
  }
}

double RowParameters::sum_for(int parameter, double coordinate) const {
  if (!is_bent(parameter)) return coordinate;
  const auto at = [&](double sum) {
    std::array<double, 2> derivatives{};
    bend(parameter, 1, &sum, derivatives.data(), &derivatives[1]);
    return sum;
  };
  const double reach = line_.formulas[parameter]->range == unit ? 5 : 300;
  double low = -reach;
  double high = reach;
  if (!(at(low) < coordinate && coordinate < at(high))) return 0;
  for (int step = 0; step < 40; ++step) (at((low + high) / 2) < coordinate ? low : high) = (low + high) / 2;
  return low;
}

std::vector<double> RowParameters::constants(const Values& values, int level) const {
  std::vector<double> row(width());
  for (int p = 0; p < std::ssize(values); ++p) {
    if (!line_.formulas[p])
      std::ranges::copy(to_coordinates(line_.parameters()[p].domain, values[p].at(level)), row.begin() + first(p));
  }
  return row;
}

void RowParameters::fill_constants(std::span<const double> row, int rows, Panel out) const {
  for (int p = 0; p < std::ssize(line_.formulas); ++p) {
    for (int c = first(p); c < first(p + 1) && !line_.formulas[p]; ++c) std::fill_n(out[c], rows, row[c]);
  }
}

Values RowParameters::values_at(const Values& values, int level) const {
  Values own;
  for (std::size_t p = 0; p < values.size(); ++p) {
    const Role role = line_.formulas[p] ? Role::learned : values[p].role == Role::fixed ? Role::fixed : Role::shared;
    own.push_back({.role = role, .size = values[p].size, .numbers = {}});
    if (!line_.formulas[p]) own[p].numbers.assign(values[p].at(level).begin(), values[p].at(level).end());
  }
  return own;
}

std::unique_ptr<Distribution> RowParameters::bind_rows(Panel coordinates, int rows, Values& values) const {
  std::vector<double> own;
  for (int p = 0; p < std::ssize(values); ++p) {
    if (!line_.formulas[p]) continue;
    values[p].numbers.resize(values[p].size * rows);
    const Domain domain = line_.parameters()[p].domain;
    if (is_elementwise(domain) && width(p) == 1) {
      from_coordinates(domain, {coordinates[first(p)], values[p].numbers.size()}, values[p].numbers);
      continue;
    }
    own.resize(width(p));
    for (int row = 0; row < rows; ++row) {
      for (int c = 0; c < width(p); ++c) own[c] = coordinates[first(p) + c][row];
      from_coordinates(domain, own, values[p].at(row));
    }
  }
  Layout layout = layout_;
  layout.levels = rows;
  return pointing_at(source_, line_.density, [&] { return line_.density.plugin->bind(layout, values); });
}

RowSpan::RowSpan(const Block& whole, const Group& group, std::vector<Cells>& memory)
    : first(group.row(0)), block{.rows = group.row(group.size - 1) + 1 - first, .columns = whole.columns} {
  if (first == 0) return;
  memory.clear();
  for (const Cells& cells : whole.columns) memory.push_back(cells.from(first));
  block.columns = memory;
}

std::vector<Group> groups_by_row(const Group& group) {
  static const std::array<std::uint16_t, block_rows> numbers = [] {
    std::array<std::uint16_t, block_rows> all{};
    std::iota(all.begin(), all.end(), 0);
    return all;
  }();
  std::vector<Group> groups(group.size, {.slot = group.slot, .size = 1, .weights = group.weights});
  for (int i = 0; i < group.size; ++i) {
    groups[i].level = group.row(i) - group.row(0);
    groups[i].rows = &numbers[group.row(i)];
  }
  return groups;
}

}  // namespace gdm
