#pragma once

// The joint posterior of what ties a sequence's rows together: its own hidden categories, and one hidden chain.
// `Inference` sums out the rest of each row first, and goes on from this afterwards.

#include "infer/question.hpp"
#include "infer/trellis.hpp"

namespace gdm {

class SequencePosterior {
 public:
  /// Throws `Error` if several chains are hidden.
  SequencePosterior(const Model& model, const Frame& frame, const Question& question);

  /// The variables, with any chain last; empty if the rows are independent given what they show.
  [[nodiscard]] const std::vector<int>& roots() const { return roots_; }
  /// The factor of the hidden chain; -1 for none.
  [[nodiscard]] int chain() const { return chain_; }

  // For the rows of some whole sequences, in this order.
  void reset(Range rows);
  /// Takes the log-density of some rows for each combination of the roots, less a term that is `common` to all.
  void store(std::int64_t first, int rows, Panel logs, const double* common);
  /// For a chain that is normalised over its sequence: takes its own scores of those rows.
  void store_unobserved(std::int64_t first, int rows, Panel logs);
  [[nodiscard]] bool needs_unobserved() const { return normalises_; }
  void solve();
  /// Writes each row's log-density given the rows before it, and the roots' posterior times the rows' weights.
  void load(std::int64_t first, int rows, const double* weights, double* log_density, Panel posterior) const;

  /// With `Question::path`: a root's level in a row.
  [[nodiscard]] std::int32_t level_on_path(int variable, std::int64_t row) const;
  /// The row that makes an impossible row's sequence so.
  [[nodiscard]] std::int64_t culprit(std::int64_t row) const;
  /// The chain's expected moves since `reset`, by level of its factor, as in `Moves::counts`.
  [[nodiscard]] std::map<int, std::vector<double>> counts() const;

 private:
  void solve(Range rows);
  /// For one combination of the roots but the chain. The result lasts until the next call.
  Trellis::Steps steps_of(int combination, Range rows);
  const Moves& moves_at(int level);
  [[nodiscard]] int level_in(int combination, int variable) const;
  /// Sets the rows' log-densities, and turns each combination's `log_steps` into its share given the rows so far.
  void mix(Range rows);

  const Model& model_;
  const Frame& frame_;
  const Question& question_;
  std::vector<int> roots_;
  int chain_ = -1;
  int states_ = 1;
  int combinations_ = 1;
  bool normalises_ = false;

  Range rows_;  // of the frame; all below counts from their first
  std::vector<Trellis> trellises_;
  Trellis unobserved_;
  std::map<int, Moves> moves_;
  std::vector<const Moves*> steps_;
  std::vector<double> log_densities_;
  std::vector<std::int32_t> states_on_path_, combinations_on_path_;
  std::map<std::int64_t, std::int64_t> culprits_;  // by the end of their sequence, in the frame
};

}  // namespace gdm
