#pragma once

// A predictor that grows by itself, as a regression's learner sees it: outputs that are given for each training row,
// with no theta, whose derivatives it keeps for the next round.

#include <gdm/growing.hpp>

#include "train/frame_rows.hpp"

namespace gdm {

/// Its tapes must be told where their block is.
class GrownTape : public Tape {
 public:
  std::int64_t first_row = 0;
};

class GrownOutputs final : public Trainable {
 public:
  /// `filter` is as in `FrameRows`. All must outlive it.
  GrownOutputs(const Model& model, const Frame& frame, const Factor& factor, int predictor, PredictorLayout layout,
               FrameRows::Filter filter);

  /// Starts anew, on these weights of the frame's rows.
  void start(const Frame& weighted, Workshop& workshop);
  [[nodiscard]] Schedule schedule() const { return growing_.schedule(layout_.options); }
  [[nodiscard]] bool wants_derivatives() const { return is_growing_ && grower_->wants_derivatives(); }
  /// Call before the pass that gives a round its derivatives, with `Order::diagonal`, and before no other such pass.
  void listen();
  /// Returns whether it has more to add.
  bool grow();
  /// The rounds that `state` covers.
  int rounds = 0;

  [[nodiscard]] const std::vector<Weight>& weights() const override { return no_weights_; }
  [[nodiscard]] std::vector<int> blocks(Order /*order*/) const override { return {}; }
  [[nodiscard]] std::unique_ptr<Tape> tape(std::span<const double> theta, Order order) const override;
  [[nodiscard]] State state(std::span<const double> /*theta*/, const Completion& /*completion*/) const override {
    return grower_->state(rounds);
  }

 private:
  class OwnTape;

  const dsl::Source& source_;
  const Call<Predictor>& call_;
  const Growing& growing_;
  PredictorLayout layout_;
  FrameRows::Filter filter_;
  std::vector<Cells> cells_;
  Lesson lesson_;
  std::unique_ptr<Grower> grower_;
  bool is_growing_ = true;
  bool listens_ = false;
  std::vector<double> outputs_;
  mutable std::vector<double> first_, second_;  // each thread writes its own rows
  std::vector<Weight> no_weights_;
};

}  // namespace gdm
