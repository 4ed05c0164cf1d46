#pragma once

#include <optional>

#include "study/decisions.hpp"

namespace gdm {

/// Means are over the rows that have a target, by their weights.
struct ClassMetrics {
  std::optional<double> accuracy;   // where the model may abstain, of the rows that it decides
  double brier = 0;                 // of the later level for two levels, else summed over the levels
  std::optional<double> auc;        // for more than two levels, the mean of each against the rest
  std::optional<double> mean_cost;  // of the rows that it decides
  std::optional<double> coverage;   // their share; both only if there were options for the decision
  std::vector<std::string> levels;
  std::vector<double> confusion;  // by actual level, then predicted; empty past `most_confused_levels`

  static constexpr std::size_t most_confused_levels = 1000;
};

struct InformationCriteria {
  InformationCriteria(double log_likelihood, std::int64_t parameters, double rows)
      : aic(2 * static_cast<double>(parameters) - 2 * log_likelihood),
        bic(static_cast<double>(parameters) * std::log(rows) - 2 * log_likelihood) {}

  double aic;
  double bic;
};

struct Metrics {
  std::int64_t rows = 0;
  double log_likelihood = 0;
  std::optional<double> log_loss;  // none if no row has a target
  std::optional<ClassMetrics> classes;
  std::optional<double> perplexity;  // for each word, where the target is a set of counts
  std::optional<double> rmse;
  std::optional<double> mae;
};

/// A row without probabilities counts as wrong, and as giving every level the probability 0.
Metrics evaluate_rows(const Model& model, const Frame& frame, int target, const Decision& decision, Reporter& reporter);

}  // namespace gdm
