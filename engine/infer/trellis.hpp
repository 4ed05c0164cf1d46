#pragma once

// The one chain routine: forward-backward, the best path and drawn paths, over any scores of states and of their pairs.

#include <gdm/block.hpp>
#include <gdm/random.hpp>

#include "data/passes.hpp"

namespace gdm {

/// The scores of each state after each state, and at the start.
class Moves {
 public:
  /// `logs` has a row of `states` for each state before, and then one for the start.
  Moves(int states, std::vector<double> logs);

  /// Turns what `Trellis::smooth` has added to `sums` into the expected count of each move, laid out like `logs`.
  [[nodiscard]] std::vector<double> counts() const;

  mutable std::vector<double> sums;

 private:
  friend class Trellis;

  int states_;
  int stride_;
  std::vector<double> logs_;
  double shift_ = 0;            // the largest log, which the next two leave out
  std::vector<double> onward_;  // by state before, padded
  std::vector<double> back_;    // by state after, padded
};

/// The rows of some whole sequences, in memory that is linear in their number. One thread uses it at a time.
class Trellis {
 public:
  /// The moves into each row, from the first that `reset` made room for; or with a stride of 0 the same into all.
  struct Steps {
    const Moves* const* moves;
    std::ptrdiff_t stride = 0;

    const Moves& operator[](std::int64_t row) const { return *moves[row * stride]; }
  };

  void reset(std::int64_t rows, int states);
  /// Takes each state's log-score in some rows, and a term that is `common` to all the states, if any.
  void store(std::int64_t first, int rows, Panel logs, const double* common);

  // Each of these works on one sequence, in this order.
  void best_path(Range rows, Steps steps, std::int32_t* path) const;
  /// Leaves each state's probability given the rows so far, and sets `log_steps`.
  void filter(Range rows, Steps steps);
  void draw_path(Range rows, Steps steps, Random& random, std::int32_t* path) const;
  /// Leaves its probability given all the rows, and adds `weight` times the moves' to their `sums`.
  void smooth(Range rows, Steps steps, double weight);

  /// Writes the probabilities of some rows, each times its factor.
  void load(std::int64_t first, int rows, const double* factors, Panel out) const;

  /// By row: what it adds to the logarithm of the sum over all paths. -infinity from the first impossible row on.
  std::vector<double> log_steps;

 private:
  template <int Size>
  void filter_as(Range rows, Steps steps);
  template <int Size>
  void smooth_as(Range rows, Steps steps, double weight);

  int states_ = 0;
  int stride_ = 0;
  std::vector<double> scores_;  // by row and state, less the row's largest; after `filter`, the states' predictions
  std::vector<double> shares_;
  std::vector<double> scratch_;
};

}  // namespace gdm
