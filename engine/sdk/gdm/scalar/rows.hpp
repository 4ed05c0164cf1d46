#pragma once

#include <gdm/moments.hpp>
#include <iterator>
#include <vector>

namespace gdm {

/// The rows of one level that have weight, for an estimate that no sums determine.
class KeptRows {
 public:
  /// At most `block_rows` of them.
  struct Run {
    std::vector<double> x;
    std::vector<double> weights;  // empty: all 1

    [[nodiscard]] double weight(std::size_t i) const { return weights.empty() ? 1 : weights[i]; }
    [[nodiscard]] double total_weight() const {
      const int size = static_cast<int>(x.size());
      return weights.empty() ? size : weighted_sum(weights.data(), nullptr, size);
    }
  };

  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }

  void add(const PresentCells& cells) {
    if (cells.size == 0) return;
    if (cells.weights == nullptr) {
      runs_.push_back({.x = {cells.x, cells.x + cells.size}, .weights = {}});
      return;
    }
    Run run;
    for (int i = 0; i < cells.size; ++i) {
      if (!(cells.weights[i] > 0)) continue;
      run.x.push_back(cells.x[i]);
      run.weights.push_back(cells.weights[i]);
    }
    if (!run.x.empty()) runs_.push_back(std::move(run));
  }

  void merge(KeptRows&& later) { std::ranges::move(later.runs_, std::back_inserter(runs_)); }

 private:
  std::vector<Run> runs_;
};

}  // namespace gdm
