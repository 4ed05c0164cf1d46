#pragma once

// The one inference routine: it sums out whatever the rows do not show. Prediction, scoring and training all use it.
//
// The rows of a block share a plan, for the variables that any of them hides; a row that shows such a variable rules
// out its other levels. A missing variable with nothing present below it sums to 1, and is dropped.
//
// Where a sequence ties its rows together, each row is summed out up to what does, `SequencePosterior` works along the
// sequence, and the rows go on from its answer.

#include <deque>
#include <functional>

#include "data/passes.hpp"
#include "infer/row_groups.hpp"
#include "infer/sequence_posterior.hpp"

namespace gdm {

/// One thread's inference over a frame.
class Inference {
 public:
  using Consumer = std::function<void(const Block&, Groups)>;

  Inference(const Model& model, const Frame& frame, Question question);

  /// Calls `visit` for consecutive runs of rows that cover the block: usually one, more if the tables are large.
  /// Rows that are tied go with the block that their sequence starts in. The methods below describe the run being
  /// visited.
  void run(std::int64_t block, const std::function<void()>& visit);
  /// The same for some of the block's rows.
  void run(std::int64_t block, int offset, int rows, const std::function<void()>& visit);

  [[nodiscard]] std::int64_t block() const { return block_; }
  [[nodiscard]] int offset() const { return offset_; }
  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] std::int64_t row(int index) const { return block_ * block_rows + offset_ + index; }
  [[nodiscard]] const double* weights() const { return weights_; }
  [[nodiscard]] const Cells& cells(int variable) const { return cells_[variable]; }
  [[nodiscard]] const double* log_density() const { return work_[0]; }
  [[nodiscard]] Panel posterior(int asked) const { return table(plan_->asked_tables[asked]); }
  /// With `Question::path`: the level of a category that ties the rows; -1 for any other.
  [[nodiscard]] std::int32_t level_on_path(int variable, int index) const;
  /// The row of the frame that makes an impossible row so.
  [[nodiscard]] std::int64_t culprit(int index) const { return sequences_.culprit(row(index)); }
  /// Whether a row of any run so far has had a missing category above a cell that is present.
  [[nodiscard]] bool met_hidden() const { return met_hidden_; }

  /// With `Goal::density`: draws the hidden categories from their joint posterior, into the writers of the block.
  void draw_hidden(std::span<Random> by_row, std::span<CellWriter> by_variable) const;

  /// Hands a factor's columns and weighted groups to `consume`; with a hidden child, once for each of its levels.
  void feed(int index, const Consumer& consume);

 private:
  /// What is known of a category that is a parent or is asked about.
  struct Branch {
    int variable = 0;
    bool asked = false;
    bool needed = false;                         // whatever is present below it
    bool hidden = false;                         // in some row of the run
    std::vector<int> below;                      // its children that may be present or sought
    std::array<bool, block_rows> sought;         // by row, if it has gaps: missing, and not to be dropped
    std::array<std::int32_t, block_rows> codes;  // level 0 stands in where it is dropped
  };

  /// Calls `work` for runs of the rows, each with its plan and its groups.
  void for_runs(Range rows, const std::function<void()>& work);
  void run_rows(int offset, int rows, const std::function<void()>& work);
  void run_sequences(Range rows, const std::function<void()>& visit);
  /// A factor's groups; for a `per sequence` one, of the rows that start a sequence.
  Groups groups_of(int index);
  void feed_moves(const Factor& factor, const std::map<int, std::vector<double>>& counts,
                  const Consumer& consume) const;
  void feed_rows(int index, const Consumer& consume);
  /// Runs a plugin's work on the current rows, and gives any `RowError` its place.
  void naming_rows(const Factor& factor, const std::function<void()>& work) const;
  void find_hidden();
  void mark_sought(Branch& branch);
  void choose_plan();
  void size_tables();
  void fill_tables();
  void add_evidence(int variable, Panel table) const;
  void check_scores(const double* scores);
  void add_factor(int index, Panel scores);
  Block columns_of(const Factor& factor);
  [[nodiscard]] Panel table(int index) const { return work_.from(plan_->tables[index].first); }

  const Model& model_;
  const Frame& frame_;
  Question question_;
  SequencePosterior sequences_;
  std::int64_t first_tied_row_ = 0;
  std::vector<Branch> branches_;  // children before parents
  std::vector<int> branch_of_;    // by variable, or -1
  std::map<std::vector<int>, Plan> plans_;

  std::int64_t block_ = 0;
  int offset_ = 0;
  int rows_ = 0;
  const double* weights_ = nullptr;
  bool met_hidden_ = false;
  std::vector<Cells> cells_;
  std::vector<const std::int32_t*> codes_;
  std::vector<int> hidden_;
  Plan* plan_ = nullptr;
  std::deque<RowGroups> groupings_;
  std::vector<double> memory_;
  Panel work_;

  std::vector<Cells> gathered_;
  std::vector<Group> weighted_;
  std::vector<Group> starting_;
  std::vector<std::uint16_t> starting_rows_;
  std::array<std::int32_t, block_rows> levels_before_;
};

}  // namespace gdm
