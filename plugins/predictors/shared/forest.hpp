#pragma once

// Fitted trees, in the columns' own units.

#include <array>
#include <gdm/predictor.hpp>
#include <numeric>

namespace gdm::plugins {

/// What a split looks at: a number, a category, or one word's count.
struct Attribute {
  int input = 0;
  Kind kind = Kind::number;
  int word = 0;
};

/// Throws `ArgumentError` for a column of text.
std::vector<Attribute> attributes_of(const std::vector<ColumnInfo>& inputs);
std::string name_of(const Attribute& attribute, const std::vector<ColumnInfo>& inputs);

struct Split {
  int attribute = 0;
  bool gap_right = false;  // a word that a row lacks counts as a gap
  double threshold = 0;    // greater numbers go right
  /// A category's `levels`, which are in order, go one way, and all others the other way, even those never seen.
  bool others_right = false;
  std::vector<std::int32_t> levels = {};
};

/// Nodes are numbered breadth first, so the children of split j are the nodes 2j + 1 and 2j + 2.
template <class Rule>
struct TreeOf {
  std::vector<int> nodes;  // the number of a split, or ~ the number of a leaf
  std::vector<Rule> splits;
  std::vector<double> values;  // leaf after leaf

  void add_split(Rule split) {
    nodes.push_back(static_cast<int>(splits.size()));
    splits.push_back(std::move(split));
  }

  void add_leaf(std::span<const double> leaf) {
    nodes.push_back(~static_cast<int>(nodes.size() - splits.size()));
    values.insert(values.end(), leaf.begin(), leaf.end());
  }

  /// Sends `rows` down the tree, reordering them. `divide(split, rows)` moves those that go left to the front and
  /// counts them; `arrive(leaf, rows)` receives them.
  template <class Row, class Divide, class Arrive>
  void descend(std::span<Row> rows, const Divide& divide, const Arrive& arrive, int node = 0) const {
    if (rows.empty()) return;
    const int place = nodes[node];
    if (place < 0) return arrive(~place, rows);
    const std::size_t left = divide(splits[place], rows);
    descend(rows.first(left), divide, arrive, 2 * place + 1);
    descend(rows.subspan(left), divide, arrive, 2 * place + 2);
  }
};

using Tree = TreeOf<Split>;
constexpr int greatest_depth = 30;

/// A stable partition without branches. `spare` has room for all the rows. Returns how many go left.
template <class Row, class Predicate>
std::size_t divide_rows(std::span<Row> rows, Row* spare, const Predicate& goes_right) {
  std::size_t left = 0;
  std::size_t right = 0;
  for (const Row row : rows) {
    const std::size_t side = goes_right(row) ? 1 : 0;
    rows[left] = row;
    spare[right] = row;
    left += 1 - side;
    right += side;
  }
  std::copy_n(spare, right, rows.begin() + left);
  return left;
}

/// The outputs before any tree.
std::vector<double> start_of(const PredictorLayout& layout);

/// The outputs are `start` plus the leaves that a row reaches. A leaf has `width` values: one for each output, or just
/// one, and then the trees take the outputs in turn.
struct Forest {
  static State save(const std::vector<double>& start, std::span<const Tree> trees);
  /// Throws `Error` if the state is damaged.
  Forest(const PredictorLayout& layout, const State& state, int leaf_width);

  void evaluate(const Block& inputs, Panel outputs) const;

  std::vector<ColumnInfo> columns;
  std::vector<Attribute> attributes;
  int width;
  std::vector<double> start;
  std::vector<Tree> trees;
};

}  // namespace gdm::plugins
