#pragma once

// A table as a model sees it: one column for each variable, with the model's codes for its levels.

#include "data/dataset.hpp"
#include "model/model.hpp"

namespace gdm {

struct Frame : Table {
  ColumnPtr weights;                                         // null: all 1
  const Dataset* data = nullptr;                             // null for rows that no file holds
  std::shared_ptr<const std::vector<std::int64_t>> origins;  // the rows of `data`, if they are not these
  double temperature = 1;                                    // inference over these rows divides the log-factors by it
  std::shared_ptr<const std::vector<std::int64_t>> starts;   // of the sequences, then `rows`; null: each row is one
  bool filters = false;                                      // inference over these rows looks only at the past

  /// The first row, from `row` on, that starts a sequence; or `rows`.
  [[nodiscard]] std::int64_t sequence_start(std::int64_t row) const {
    return starts ? *std::lower_bound(starts->begin(), starts->end() - 1, row) : std::min(row, rows);
  }
  /// "file:line", for a message.
  [[nodiscard]] std::string place(std::int64_t row) const {
    while (origins && row > 0 && (*origins)[row] == no_row) --row;
    if (origins) row = std::max<std::int64_t>((*origins)[row], 0);
    return data != nullptr ? data->place(row) : "row " + std::to_string(row + 1);
  }
  [[nodiscard]] double weight(std::int64_t row) const { return weights ? weights->number(row) : 1; }
};

/// Rows with every cell missing, and the same rows without some variables.
Frame blank_frame(const Model& model, std::int64_t rows);
Frame without(Frame frame, const std::set<int>& variables);

/// The given rows, in that order.
Frame gather_rows(const Frame& frame, std::span<const std::int64_t> rows);
/// The sum of the rows' weights.
double total_weight(const Frame& frame);

/// Reads new rows for a fitted model. The variables in `hidden` are left missing and their columns are not read.
/// Row weights are read only if `weighted`, and the table has them.
Frame read_frame(const Model& model, Dataset& data, const std::set<int>& hidden, bool weighted, Reporter& reporter);

// The steps of that, which a fit takes one at a time as it learns the variables.

/// A column of the table, which must be loaded. Levels that the model lacks become `unseen_code`.
ColumnPtr table_column(const Variable& variable, const Dataset& data);
/// Makes the transform, from the derivation's state.
void bind(const Model& model, Derivation& derivation);
/// Computes a derivation's outputs from the frame's other columns.
/// A row where one has no finite value is an error, or with `undefined` is added to those.
void derive(const Model& model, const Derivation& derivation, Frame& frame,
            std::vector<std::int64_t>* undefined = nullptr);
/// The same for all that regressions compute from some variables, once those have changed.
void derive_inputs(const Model& model, std::set<int> changed, Frame& frame,
                   std::vector<std::int64_t>* undefined = nullptr);
/// Checks and sets the weights, once their column is in the frame.
void set_weights(const Model& model, Frame& frame);
/// For a parent without a line whose last level is the empty cell, gives the empty cells that level.
void fill_empty_level(const Variable& variable, ColumnPtr& column);
/// Refuses a row whose column gives a parameter a value outside its domain, or none where no mean can stand in.
void check_parameter_columns(const Model& model, const Frame& frame, const std::set<int>& hidden);
/// Counts the missing cells and says how they are treated.
void note_missing_cells(const Model& model, const Frame& frame, const std::set<int>& hidden, Reporter& reporter);

}  // namespace gdm
