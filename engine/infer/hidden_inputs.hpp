#pragma once

// A regression's input that has a line of its own is summed or integrated out where it is missing: the row is scored
// with the input at each node of a grid, which the one inference routine does like any other row.

#include "infer/inference.hpp"
#include "infer/number_grid.hpp"

namespace gdm {

class HiddenInputs {
 public:
  /// Of the question, only what it asks about and its evidence count. `model` must outlive this.
  explicit HiddenInputs(const Model& model, Question question = {});

  /// Whether some row lacks such an input above a cell that is present or asked about.
  [[nodiscard]] bool any(const Frame& frame) const;
  /// The rows in which that holds for one variable.
  [[nodiscard]] std::vector<std::int64_t> rows_hiding(const Frame& frame, int variable) const;
  /// Each row's log-density, with them integrated out.
  [[nodiscard]] std::vector<double> scores(const Frame& frame) const { return scores(frame, 1); }

  using Visit = std::function<void(std::int64_t row, const NumberGrid& grid)>;
  /// Calls `visit`, on many threads, with the posterior of a variable in each of some rows that hide it.
  void for_grids(const Frame& frame, int variable, std::span<const std::int64_t> rows, const Visit& visit) const {
    for_grids(frame, variable, rows, {.with_quantiles = true}, visit);
  }

  /// Rows that hide no input. Those of one original row stand together, in its place.
  struct Nodes {
    Frame frame;                       // without weights
    std::vector<std::int64_t> owners;  // an impossible row has none
    std::vector<double> shares;        // of their owner's posterior
  };
  /// `fine` nodes serve for quantiles of what lies below too, and not only for means.
  [[nodiscard]] Nodes expand(const Frame& frame, bool fine) const;

  /// Draws them from their posterior.
  [[nodiscard]] Frame draw(Frame frame, std::uint64_t seed) const;

 private:
  struct Effort {
    bool with_quantiles = false;
    double cost = 1;  // the rows that are scored for each one outside
  };

  [[nodiscard]] std::vector<double> scores(const Frame& frame, double cost) const;
  void for_grids(const Frame& frame, int variable, std::span<const std::int64_t> rows, Effort effort,
                 const Visit& visit) const;
  /// By variable and row: whether anything below it is present or asked about.
  [[nodiscard]] std::vector<std::vector<bool>> has_effects(const Frame& frame) const;
  [[nodiscard]] Territory territory_of(int variable) const;

  const Model& model_;
  Question question_;
  std::vector<int> inputs_;           // parents first
  std::vector<std::set<int>> below_;  // by variable: the children of the factors that it is a parent or an input of
  std::vector<std::set<int>> fed_;    // the same, as an input only
  std::map<int, Territory> territories_;
};

/// For training: the rows with each one that hides an input replaced by its nodes, which share out its weight.
struct CompletedRows {
  Frame frame;
  double log_likelihood = 0;  // of the original rows, weighted
};
CompletedRows complete_inputs(const Model& model, const Frame& frame);
bool hides_inputs(const Model& model, const Frame& frame);

}  // namespace gdm
