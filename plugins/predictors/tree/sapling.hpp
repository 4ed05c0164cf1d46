#pragma once

#include "split_search.hpp"

namespace gdm::plugins {

/// The shape of a tree that grows one level at a time, and which rows each node has.
template <class Criterion>
class Sapling {
 public:
  struct Node {
    std::size_t begin = 0, end = 0;  // its rows, in `order_`
    int parent = -1;
    int split = -1;                 // none for a leaf
    std::vector<double> sums = {};  // as of the last `measure` while it was a leaf
  };

  Sapling(const PredictorLayout& layout, const Lesson& lesson, Workshop& threads, Criterion what)
      : table(layout, lesson, threads),
        criterion(std::move(what)),
        nodes({{.end = table.taught.size()}}),
        workshop_(threads),
        min_rows_(layout.options.number("min_rows", Criterion::is_constant ? 1 : 5)),
        min_gain_(layout.options.number("min_gain", 0)),
        order_(table.taught),
        spare_(order_.size()),
        kept_(table.columns.size()) {}

  /// Brings the leaves' sums up to date.
  void measure() {
    criterion.gather(order_);
    for (Node& node : nodes) {
      if (node.split >= 0) continue;
      node.sums.assign(criterion.width, 0);
      for (std::size_t i = node.begin; i < node.end; ++i) criterion.add(node.sums.data(), i);
    }
  }

  /// Splits those of the newest leaves that gain by it, after a `measure`. Returns whether any did.
  bool deepen() {
    const int end = static_cast<int>(nodes.size());
    const std::vector<Candidate> best = best_splits();
    std::vector<std::size_t> left_rows(best.size());
    workshop_.in_parallel(end - newest_, [&](int i) {
      const Node& node = nodes[newest_ + i];
      if (best[i].gain <= min_gain_) return;
      const auto rows = std::span(order_).subspan(node.begin, node.end - node.begin);
      left_rows[i] = table.divide(best[i].split, rows, &spare_[node.begin]);
    });
    for (int n = newest_; n < end; ++n) {
      if (left_rows[n - newest_] == 0) continue;
      const std::size_t middle = nodes[n].begin + left_rows[n - newest_];
      nodes[n].split = static_cast<int>(splits_.size());
      splits_.push_back(best[n - newest_].split);
      nodes.push_back({.begin = nodes[n].begin, .end = middle, .parent = n});
      nodes.push_back({.begin = middle, .end = nodes[n].end, .parent = n});
    }
    newest_ = end;
    return std::ssize(nodes) > end;
  }

  /// The tree of as many of the first nodes as `values` covers, with `width` for each.
  [[nodiscard]] TreeOf<BinnedSplit> tree(std::span<const double> values, std::size_t width) const {
    TreeOf<BinnedSplit> result;
    const auto count = static_cast<int>(values.size() / width);
    for (int n = 0; n < count; ++n) {
      if (nodes[n].split >= 0 && 2 * nodes[n].split + 1 < count) {
        result.add_split(splits_[nodes[n].split]);
      } else {
        result.add_leaf(values.subspan(n * width, width));
      }
    }
    return result;
  }

  BinnedTable table;
  Criterion criterion;
  std::vector<Node> nodes;  // breadth first

 private:
  using Histogram = std::vector<double>;

  /// Attributes are searched in a fixed number of groups, so that ties do not depend on the threads.
  std::vector<Candidate> best_splits() {
    const auto attributes = static_cast<std::int64_t>(table.columns.size());
    const int groups = static_cast<int>(std::clamp<std::int64_t>(attributes, 1, 32));
    std::vector<std::vector<Candidate>> best(groups, std::vector<Candidate>(nodes.size() - newest_));
    workshop_.in_parallel(groups, [&](int g) {
      for (auto a = attributes * g / groups; a < attributes * (g + 1) / groups; ++a) search(a, best[g]);
    });
    for (const std::vector<Candidate>& group : best) {
      for (std::size_t i = 0; i < group.size(); ++i) {
        if (best[0][i].loses_to(group[i].gain)) best[0][i] = group[i];
      }
    }
    return std::move(best[0]);
  }

  void search(int attribute, std::vector<Candidate>& best) {
    const BinnedColumn& column = table.columns[attribute];
    if (column.bins == 1 && !column.has_gaps) return;
    SplitSearch<Criterion> splits(criterion, table, attribute, min_rows_);
    std::map<int, Histogram> parents = std::exchange(kept_[attribute], {});
    Histogram histogram;
    const auto consider = [&](int n, const Histogram& sums) {
      splits.improve(best[n - newest_], sums.data(), nodes[n].sums.data(), n);
      // Those that are kept take no more memory than the codes do.
      if (Criterion::is_constant && size(n) >= sums.size() * sizeof(double)) kept_[attribute][n] = sums;
    };
    const auto count = [&](int n) {
      if (!may_split(n)) return;
      fill(histogram, column, nodes[n]);
      consider(n, histogram);
    };
    if (newest_ == 0) return count(0);
    for (int left = newest_; left < std::ssize(nodes); left += 2) {
      const auto [smaller, larger] =
          size(left) < size(left + 1) ? std::pair(left, left + 1) : std::pair(left + 1, left);
      const auto parent = parents.find(nodes[left].parent);
      if (parent == parents.end()) {
        count(smaller);
        count(larger);
        continue;
      }
      fill(histogram, column, nodes[smaller]);
      Histogram& rest = parent->second;
      for (std::size_t j = 0; j < rest.size(); ++j) {
        rest[j] = rest[j] - histogram[j] > 1e-11 * rest[j] ? rest[j] - histogram[j] : 0;  // or only rounding is left
      }
      consider(smaller, histogram);
      consider(larger, rest);
    }
  }

  void fill(Histogram& histogram, const BinnedColumn& column, const Node& node) const {
    const std::size_t width = criterion.width;
    histogram.assign((column.bins + 1) * width, 0);
    for (std::size_t i = node.begin; i < node.end; ++i) criterion.add(&histogram[column.codes[order_[i]] * width], i);
  }

  [[nodiscard]] std::size_t size(int n) const { return nodes[n].end - nodes[n].begin; }

  /// A likelihood of 1 cannot rise.
  [[nodiscard]] bool may_split(int n) const {
    return size(n) > 1 && !(Criterion::is_constant && criterion.score(nodes[n].sums.data(), n) == 0);
  }

  Workshop& workshop_;
  double min_rows_;
  double min_gain_;
  std::vector<int> order_, spare_;
  std::vector<BinnedSplit> splits_;
  int newest_ = 0;                              // the first node of the last level
  std::vector<std::map<int, Histogram>> kept_;  // by attribute, for the larger nodes of the level before
};

}  // namespace gdm::plugins
