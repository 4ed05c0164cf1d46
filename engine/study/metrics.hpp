#pragma once

#include <optional>

#include "infer/answers.hpp"

namespace gdm {

/// Means are over the rows that have a target, by their weights.
struct ClassMetrics {
  double accuracy = 0;
  double brier = 0;           // of the later level for two levels, else summed over the levels
  std::optional<double> auc;  // for more than two levels, the mean of each against the rest
  std::vector<std::string> levels;
  std::vector<double> confusion;  // by actual level, then predicted; empty past `most_confused_levels`

  static constexpr std::size_t most_confused_levels = 1000;
};

struct Metrics {
  std::int64_t rows = 0;
  double log_likelihood = 0;
  std::optional<double> log_loss;  // none if no row has a target
  std::optional<ClassMetrics> classes;
};

/// `actual` must have a level in some row of positive weight. A row without a prediction counts as wrong, and as
/// giving every level the probability 0.
ClassMetrics class_metrics(const Frame& frame, const Column& actual, const ClassProbabilities& predicted);

}  // namespace gdm
