#pragma once

// The one inference routine: it sums out whatever the rows do not show. Prediction, scoring and training all use it.
//
// The rows of a block share a plan, for the variables that any of them hides; a row that shows such a variable rules
// out its other levels. A missing variable with nothing present below it sums to 1, and is dropped.

#include <deque>
#include <functional>

#include "data/passes.hpp"
#include "infer/row_groups.hpp"
#include "infer/row_measure.hpp"
#include "model/frame.hpp"

namespace gdm {

struct Question {
  enum class Goal : std::uint8_t {
    groups,     // only to divide the rows: one with a missing parent joins no group, and nothing is scored
    density,    // each row's log-density
    posterior,  // that, and the posterior of what it hides
  };

  Goal goal = Goal::posterior;
  Need need = Need::absolute;                // with `relative`, log-densities only tell whether a row is possible
  std::vector<std::vector<int>> asked = {};  // lists of categories, whose joint posteriors are wanted
  bool weighted = false;                     // posteriors and groups carry the frame's weights
  std::set<int> wanted = {};                 // missing numbers whose parents must be inferred all the same
  /// Further log-factors: for a missing category by its level, and for a factor by its level and row.
  std::map<int, std::vector<double>> variable_tilts = {};
  std::map<int, std::function<double(const Block& block, int level, int row)>> factor_tilts = {};
  std::map<int, std::vector<Interval>> intervals = {};  // by number: the bounds that the latter stand for
  bool checks_scores = true;                            // a score that is NaN or infinite is an error
};

/// One thread's inference over a frame.
class Inference {
 public:
  using Consumer = std::function<void(const Block&, Groups)>;

  Inference(const Model& model, const Frame& frame, Question question);

  /// Calls `visit` for consecutive runs of rows that cover the block: usually one, more if the tables are large.
  /// The methods below describe the run being visited.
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

  void run_rows(int offset, int rows, const std::function<void()>& visit);
  void find_hidden();
  void mark_sought(Branch& branch);
  void choose_plan();
  void fill_tables();
  void add_evidence(int variable, Panel table) const;
  void check_scores();
  void add_factor(int index, Panel scores);
  Block columns_of(const Factor& factor);
  [[nodiscard]] Panel table(int index) const { return work_.from(plan_->tables[index].first); }

  const Model& model_;
  const Frame& frame_;
  Question question_;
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
};

}  // namespace gdm
