#pragma once

// What a fitted model says about each row of a frame.

#include "infer/inference.hpp"

namespace gdm {

struct ImpossibleRows {
  std::int64_t count = 0;
  std::int64_t first = 0;

  void merge(const ImpossibleRows& later) {
    if (count == 0) first = later.first;
    count += later.count;
  }
  void note(const Frame& frame, Reporter& reporter) const;
};

/// Runs an inference over all rows on all threads, notes the rows that are impossible, and returns their number.
std::int64_t answer(const Model& model, const Frame& frame, const Question& question, Reporter& reporter,
                    const std::function<void(Inference&)>& write);

/// `log_density`: that of each row's modelled cells that are present.
ColumnPtr score_rows(const Model& model, const Frame& frame, Reporter& reporter);

struct ClassProbabilities {
  std::shared_ptr<Column> label;  // the likeliest level
  std::vector<ColumnPtr> by_level;
};

/// The posterior of a category. All of an impossible row's cells are missing. `tilts`, if given, are added to the
/// levels' log-probabilities.
ClassProbabilities classify_rows(const Model& model, const Frame& frame, int target, Reporter& reporter,
                                 const std::vector<double>& tilts = {});

/// The log-density of each row with a category set to each of its levels in turn.
std::vector<ColumnPtr> score_levels(const Model& model, Frame frame, int target);

}  // namespace gdm
