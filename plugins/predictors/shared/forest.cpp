#include "forest.hpp"

#include "saved_numbers.hpp"

namespace gdm::plugins {
namespace {

double count_of(const Cells& cells, int row, int word) {
  const std::int32_t* end = cells.codes + cells.starts[row + 1];
  const std::int32_t* found = std::lower_bound(cells.codes + cells.starts[row], end, word);
  return found != end && *found == word ? cells.numbers[found - cells.codes] : 0;
}

std::size_t divide(const Split& split, const Attribute& attribute, const Cells& cells, std::span<std::uint16_t> rows) {
  std::array<std::uint16_t, block_rows> spare;
  const double threshold = split.threshold;
  const double* numbers = cells.numbers;
  if (attribute.kind == Kind::number) {
    if (split.gap_right) return divide_rows(rows, spare.data(), [&](int row) { return !(numbers[row] <= threshold); });
    return divide_rows(rows, spare.data(), [&](int row) { return numbers[row] > threshold; });
  }
  if (attribute.kind == Kind::category) {
    return divide_rows(rows, spare.data(), [&](int row) {
      if (cells.codes[row] == empty_code) return split.gap_right;
      return std::ranges::binary_search(split.levels, cells.codes[row]) != split.others_right;
    });
  }
  return divide_rows(rows, spare.data(), [&](int row) {
    const double count = count_of(cells, row, attribute.word);
    return count == 0 ? split.gap_right : count > threshold;
  });
}

}  // namespace

std::vector<Attribute> attributes_of(const std::vector<ColumnInfo>& inputs) {
  std::vector<Attribute> attributes;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const ColumnInfo& column = inputs[i];
    if (column.kind == Kind::text) {
      throw ArgumentError({}, "'" + column.name + "' is a text", "write words(" + column.name + "), or leave it out");
    }
    const auto count = column.kind == Kind::counts ? std::ssize(column.levels) : 1;
    for (int word = 0; word < count; ++word) attributes.push_back({.input = i, .kind = column.kind, .word = word});
  }
  return attributes;
}

std::string name_of(const Attribute& attribute, const std::vector<ColumnInfo>& inputs) {
  const ColumnInfo& column = inputs[attribute.input];
  return attribute.kind == Kind::counts ? column.name + '=' + column.levels[attribute.word] : column.name;
}

std::vector<double> start_of(const PredictorLayout& layout) {
  return layout.start.empty() ? std::vector<double>(layout.outputs.size()) : layout.start;
}

// "nodes" has each node's attribute, or -1 for a leaf. "splits" has each split's two sides, its threshold, its number
// of levels, and those.
State Forest::save(const std::vector<double>& start, std::span<const Tree> trees) {
  std::vector<double> nodes;
  std::vector<double> splits;
  std::vector<double> leaves;
  for (const Tree& tree : trees) {
    for (const int place : tree.nodes) nodes.push_back(place < 0 ? -1 : tree.splits[place].attribute);
    for (const Split& split : tree.splits) {
      splits.push_back(split.gap_right ? 1 : 0);
      splits.push_back(split.others_right ? 1 : 0);
      splits.push_back(split.threshold);
      splits.push_back(static_cast<double>(split.levels.size()));
      splits.insert(splits.end(), split.levels.begin(), split.levels.end());
    }
    leaves.insert(leaves.end(), tree.values.begin(), tree.values.end());
  }
  return {{"start", start}, {"nodes", std::move(nodes)}, {"splits", std::move(splits)}, {"leaves", std::move(leaves)}};
}

Forest::Forest(const PredictorLayout& layout, const State& state, int leaf_width)
    : columns(layout.inputs), attributes(attributes_of(columns)), width(leaf_width) {
  SavedNumbers starts(state, "start");
  SavedNumbers nodes(state, "nodes");
  SavedNumbers splits(state, "splits");
  SavedNumbers leaves(state, "leaves");
  start = starts.numbers(layout.outputs.size());
  while (!nodes.empty()) {
    Tree& tree = trees.emplace_back();
    for (std::vector<int> depths = {0}; tree.nodes.size() < depths.size();) {
      const int attribute = nodes.whole(-1, std::ssize(attributes));
      if (attribute < 0) {
        tree.add_leaf(leaves.numbers(width));
        continue;
      }
      const int depth = depths[tree.nodes.size()] + 1;
      nodes.require(depth <= greatest_depth, "holds a tree that is too deep");
      depths.insert(depths.end(), 2, depth);
      Split split{.attribute = attribute, .gap_right = splits.flag()};
      split.others_right = splits.flag();
      split.threshold = splits.number(std::numeric_limits<double>::max());
      const auto levels = std::ssize(columns[attributes[attribute].input].levels);
      for (int count = splits.whole(0, levels + 1); count > 0; --count) {
        split.levels.push_back(splits.whole(split.levels.empty() ? 0 : split.levels.back() + 1, levels));
      }
      tree.add_split(std::move(split));
    }
  }
  for (const SavedNumbers* array : {&starts, &splits, &leaves}) array->finish();
}

void Forest::evaluate(const Block& inputs, Panel outputs) const {
  for (int k = 0; k < std::ssize(start); ++k) std::fill_n(outputs[k], inputs.rows, start[k]);
  std::array<std::uint16_t, block_rows> order;
  std::iota(order.begin(), order.end(), 0);
  const auto divide_by = [&](const Split& split, std::span<std::uint16_t> rows) {
    const Attribute& attribute = attributes[split.attribute];
    return divide(split, attribute, inputs.columns[attribute.input], rows);
  };
  std::ptrdiff_t first_output = 0;
  for (const Tree& tree : trees) {
    tree.descend(std::span(order).first(inputs.rows), divide_by, [&](int leaf, std::span<std::uint16_t> rows) {
      for (int k = 0; k < width; ++k) {
        const double value = tree.values[leaf * width + k];
        for (const int row : rows) outputs[first_output + k][row] += value;
      }
    });
    first_output = (first_output + width) % std::ssize(start);
  }
}

}  // namespace gdm::plugins
