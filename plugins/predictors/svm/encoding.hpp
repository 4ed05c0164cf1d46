#pragma once

#include <gdm/growing.hpp>

namespace gdm::plugins {

struct Entry {
  int feature;
  double value;
};
/// The entries that are not 0, in the order of their features.
using Point = std::vector<Entry>;

/// Makes a row a point: one feature for a number, and one for each level or word.
class Encoding {
 public:
  /// From the rows with weight. With `may_centre`, a number far from 0 loses its mean, which saves the kernel's digits.
  Encoding(const std::vector<ColumnInfo>& inputs, const Lesson& lesson, bool may_centre);
  Encoding(const std::vector<ColumnInfo>& inputs, const State& state);
  void save(State& state) const;

  [[nodiscard]] int features() const { return firsts_.back(); }
  /// A gap or a new level takes the mean. A missing text has no words.
  void encode(const Block& block, int row, Point& point) const;

  /// Only in training: the variance of all the features' values taken together, and the largest standard deviation of
  /// a number over the smallest that is not 0.
  double pooled_variance = 0;
  double spread_ratio = 1;

 private:
  explicit Encoding(const std::vector<ColumnInfo>& inputs);

  std::vector<Kind> kinds_;
  std::vector<int> firsts_ = {0};  // each input's first feature
  std::vector<double> means_, centres_;
};

}  // namespace gdm::plugins
