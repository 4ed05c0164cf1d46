#include "generator.hpp"

#include "../running_sums.hpp"

namespace gdm::plugins {
namespace {

using Column = Generator::Column;
constexpr double Column::* saved[] = {&Column::mean, &Column::sd, &Column::lowest, &Column::highest, &Column::whole};

}  // namespace

Generator::Generator(const std::vector<ColumnInfo>& infos, const Options& options) {
  int outputs = 0;
  for (const ColumnInfo& info : infos) {
    const bool is_number = info.kind == Kind::number;
    columns.push_back({is_number, outputs, is_number ? 1 : static_cast<int>(info.levels.size())});
    outputs += columns.back().size;
    if (columns.back().size > 1000)
      throw ArgumentError({}, "'" + info.name + "' has more than 1000 levels, which 'gan' cannot learn",
                          "leave it out, or give it a line of its own");
  }
  sizes = layer_sizes(std::clamp(2 * static_cast<int>(infos.size()), 8, 64) + regions, options, outputs);
  network = Network(sizes);
}

std::size_t Generator::size() const { return columns.size() * std::size(saved) + regions + network.size(); }

void Generator::write(std::span<double> numbers) const {
  auto next = numbers.begin();
  for (const Column& column : columns) {
    for (const auto member : saved) *next++ = column.*member;
  }
  network.write({std::ranges::copy(running_weights, next).out, numbers.end()});
}

bool Generator::read(std::span<const double> numbers) {
  auto next = numbers.begin();
  for (Column& column : columns) {
    for (const auto member : saved) column.*member = *next++;
    if (!(column.sd >= 0 && column.lowest <= column.highest)) return false;
  }
  for (double& weight : running_weights) weight = *next++;
  if (running_weights[0] < 0 || !std::ranges::is_sorted(running_weights) || !are_weights({next, numbers.end()}))
    return false;
  network.read({next, numbers.end()});
  return true;
}

void Generator::encode(std::span<const double> cells, float* outputs) const {
  for (std::size_t c = 0; c < cells.size(); ++c) {
    const Column& column = columns[c];
    if (std::isnan(cells[c])) continue;
    if (column.is_number) {
      outputs[column.first] = column.sd > 0 ? static_cast<float>((cells[c] - column.mean) / column.sd) : 0;
    } else {
      for (int k = 0; k < column.size; ++k) outputs[column.first + k] = k == cells[c] ? 1 : 0;
    }
  }
}

std::vector<double> Generator::draw(Propagation& pass, Random& random) const {
  Matrix noise(1, sizes[0] - regions);
  add_noise(noise, 1, random);
  const Inputs::Entry region = region_input(network, 0, draw_index(running_weights, random));
  float* outputs = pass.forward(network, {noise.view(), {&region, 1}})[0];
  std::vector<double> cells;
  for (const Column& column : columns) {
    if (column.is_number) {
      const double x =
          std::fmin(std::fmax(column.mean + column.sd * outputs[column.first], column.lowest), column.highest);
      cells.push_back(column.whole != 0 ? std::round(x) + 0.0 : x);  // adding 0 turns -0 into 0
    } else {
      cells.push_back(column.size > 0
                          ? draw_level({outputs + column.first, outputs + column.first + column.size}, random)
                          : missing_number);
    }
  }
  return cells;
}

int draw_level(std::span<float> logits, Random& random) {
  const float top = std::ranges::max(logits);
  float total = 0;
  for (float& x : logits) total += x = std::exp(std::max(x - top, -40.0F));
  for (float& x : logits) x /= total;
  int level = 0;
  for (double left = random.uniform() - logits[0]; left > 0 && level + 1 < std::ssize(logits);) left -= logits[++level];
  return level;
}

}  // namespace gdm::plugins
