#pragma once

#include <numeric>

#include "shares.hpp"

namespace gdm::plugins {

/// The rows of a sparse matrix of counts.
class Bags {
 public:
  [[nodiscard]] int size() const { return static_cast<int>(starts_.size()) - 1; }

  Bag operator[](int row) const {
    const std::size_t size = starts_[row + 1] - starts_[row];
    return {std::span(members_).subspan(starts_[row], size), std::span(counts_).subspan(starts_[row], size)};
  }

  void append(Bag bag) {
    members_.insert(members_.end(), bag.members.begin(), bag.members.end());
    counts_.insert(counts_.end(), bag.counts.begin(), bag.counts.end());
    starts_.push_back(members_.size());
  }

  /// The matrix's columns, with each count multiplied by its row's weight.
  [[nodiscard]] Bags transposed(int columns, std::span<const double> weights) const {
    Bags result = *this;
    result.starts_.assign(columns + 1, 0);
    for (const std::int32_t column : members_) ++result.starts_[column + 1];
    std::partial_sum(result.starts_.begin(), result.starts_.end(), result.starts_.begin());
    std::vector<std::size_t> next = result.starts_;
    for (int row = 0; row < size(); ++row) {
      for (std::size_t entry = starts_[row]; entry < starts_[row + 1]; ++entry) {
        const std::size_t place = next[members_[entry]]++;
        result.members_[place] = row;
        result.counts_[place] = weights[row] * counts_[entry];
      }
    }
    return result;
  }

  /// The bounds of ranges of rows, each with about `entries` entries.
  [[nodiscard]] std::vector<int> ranges(std::size_t entries) const {
    std::vector<int> bounds = {0};
    for (int row = 1; row <= size(); ++row) {
      if (row == size() || starts_[row] - starts_[bounds.back()] >= entries) bounds.push_back(row);
    }
    return bounds;
  }

 private:
  std::vector<std::size_t> starts_ = {0};
  std::vector<std::int32_t> members_;
  std::vector<double> counts_;
};

struct Corpus {
  void append(Bag document, double weight) {
    documents.append(document);
    weights.push_back(weight);
  }

  Bags documents;
  std::vector<double> weights;
};

}  // namespace gdm::plugins
