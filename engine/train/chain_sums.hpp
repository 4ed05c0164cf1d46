#pragma once

// The loss of a chain that is normalised over its sequence: the logarithm of the sum over all paths, less that over
// the paths that agree with the labels. Its gradient is the difference of the two expectations.

#include <gdm/panel_store.hpp>

#include "infer/trellis.hpp"
#include "train/regression_learner.hpp"

namespace gdm {

class ChainSums final : public LossSums {
 public:
  /// `scores` and `pairs` are the learner's pieces; the latter is null if the model fixes them.
  ChainSums(const Factor& factor, const RegressionLearner::Piece& scores, const RegressionLearner::Piece* pairs,
            std::span<const double> z, const Value& pair_scores, Order order);

  void add(const Block& /*block*/, Groups /*groups*/) override {}
  void add_sequences(const Frame& frame, Range rows) override;
  void merge(LossSums& later) override;
  void collect(EvaluationPart out) override;

 private:
  /// Runs the tape over each block's share of the rows, and calls `visit` with the first row, their number and the
  /// scores.
  void for_runs(const Frame& frame, Range rows, const std::function<void(std::int64_t, int, Panel)>& visit);
  void add_labelled(const Frame& frame, Range sequence, double weight);

  const Factor& factor_;
  const RegressionLearner::Piece& scores_;
  const RegressionLearner::Piece* pairs_;
  const Value& pair_scores_;
  Order order_;
  int states_;
  std::unique_ptr<Tape> tape_;
  Moves free_moves_, seen_moves_;
  Trellis free_, seen_;
  std::vector<double> seen_counts_;  // of the moves in sequences that have all their labels
  std::vector<Cells> cells_;
  PanelStore store_;
  double loss_ = 0;
};

}  // namespace gdm
