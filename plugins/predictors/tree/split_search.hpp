#pragma once

#include "../shared/binned_table.hpp"

namespace gdm::plugins {

struct Candidate {
  double gain = 0;
  BinnedSplit split;

  /// Gains that differ only by rounding are a tie, which the earlier split wins.
  [[nodiscard]] bool loses_to(double other) const { return other > gain * (1 + 1e-9) + 1e-7; }
};

/// Finds the best split of a leaf by one attribute, from a histogram: a criterion's sums for each bin and for gaps.
template <class Criterion>
class SplitSearch {
 public:
  SplitSearch(const Criterion& criterion, const BinnedTable& table, int attribute, double min_rows)
      : criterion_(criterion),
        column_(table.columns[attribute]),
        attribute_(attribute),
        is_category_(table.attributes[attribute].kind == Kind::category),
        min_weight_(min_rows * (1 - 1e-9)),
        width_(criterion.width),
        left_(width_),
        right_(width_) {}

  /// Replaces `best` if there is a better one. `total` has the leaf's sums.
  void improve(Candidate& best, const double* histogram, const double* total, int leaf) {
    const auto bin = [&](int code) { return histogram + code * width_; };
    filled_.clear();
    for (int code = 0; code < column_.bins; ++code) {
      if (bin(code)[0] > 0) filled_.push_back(code);
    }
    const bool has_gaps = bin(column_.gap())[0] > 0;
    const double whole = criterion_.score(total, leaf);
    for (int order = 0; order < (is_category_ ? criterion_.orders : 1); ++order) {
      // The best subset of levels is a prefix of this order if there is one output (Breiman and others 1984).
      if (is_category_) {
        std::ranges::sort(filled_, {}, [&](int code) { return std::pair(criterion_.key(bin(code), order), code); });
      }
      for (int gaps_left = 0; gaps_left <= (has_gaps ? 1 : 0); ++gaps_left) {
        for (int j = 0; j < width_; ++j) left_[j] = gaps_left != 0 ? bin(column_.gap())[j] : 0;
        // With gaps on the right, all the bins may go left.
        const int most = static_cast<int>(filled_.size()) - (has_gaps && gaps_left == 0 ? 0 : 1);
        int best_count = 0;
        bool most_right = false;
        for (int count = 1; count <= most; ++count) {
          for (int j = 0; j < width_; ++j) right_[j] = total[j] - (left_[j] += bin(filled_[count - 1])[j]);
          if (left_[0] < min_weight_ || right_[0] < min_weight_) continue;
          const double gain = criterion_.score(left_.data(), leaf) + criterion_.score(right_.data(), leaf) - whole;
          if (!best.loses_to(gain)) continue;
          best.gain = gain;
          best_count = count;
          most_right = right_[0] > left_[0];
        }
        if (best_count > 0) best.split = split_after(best_count, has_gaps ? gaps_left == 0 : most_right, most_right);
      }
    }
  }

 private:
  /// Levels that the leaf lacks go with most of its rows, and a threshold lies amid the empty bins around it.
  [[nodiscard]] BinnedSplit split_after(int count, bool gap_right, bool most_right) const {
    BinnedSplit split{.attribute = attribute_};
    if (is_category_) {
      split.right.fill(most_right);
      for (int i = 0; i < std::ssize(filled_); ++i) split.right[filled_[i]] = i >= count;
    } else if (count < std::ssize(filled_)) {
      std::fill(split.right.begin() + (filled_[count - 1] + filled_[count] + 1) / 2, split.right.end(), true);
    }
    split.right[column_.gap()] = gap_right;
    return split;
  }

  const Criterion& criterion_;
  const BinnedColumn& column_;
  int attribute_;
  bool is_category_;
  double min_weight_;
  int width_;
  std::vector<double> left_, right_;
  std::vector<int> filled_;  // the bins that have rows
};

}  // namespace gdm::plugins
