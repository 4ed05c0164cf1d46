#pragma once

// A regression's parameters in each row of a block, as a panel of coordinates: those of one parameter after another.

#include "model/model.hpp"

namespace gdm {

/// Fitting and prediction differ only in what gives the predictors' outputs. Immutable.
class RowParameters {
 public:
  RowParameters(const Model& model, const Factor& factor);

  [[nodiscard]] int width() const { return firsts_.back(); }
  [[nodiscard]] int first(int parameter) const { return firsts_[parameter]; }
  [[nodiscard]] int width(int parameter) const { return firsts_[parameter + 1] - firsts_[parameter]; }
  [[nodiscard]] RowCoordinates coordinates(Panel panel) const {
    return {.panel = panel, .width = width(), .varying = varying_};
  }
  /// Whether a parameter's coordinate is more than the sum of its terms.
  [[nodiscard]] bool is_bent(int parameter) const;

  /// A factor's blocks hold its children, the inputs of each predictor, and the offsets.
  [[nodiscard]] Block children(const Block& block) const {
    return {.rows = block.rows, .columns = block.columns.first(layout_.columns.size())};
  }
  [[nodiscard]] Block inputs(const Block& block, int predictor) const;

  /// Writes a predictor's outputs.
  using Predict = std::function<void(int predictor, const Block& inputs, Panel outputs)>;
  /// Writes the coordinates of the parameters that have a formula. `scratch` has `width()` columns. For a bent
  /// parameter, `slopes` and `curves` get the derivatives of its coordinates by its sums.
  void evaluate(const Block& block, const Predict& predict, Panel out, Panel scratch, Panel slopes, Panel curves) const;
  /// Writes those of the rest, given as one row of coordinates.
  void fill_constants(std::span<const double> row, int rows, Panel out) const;
  [[nodiscard]] std::vector<double> constants(const Values& values, int level) const;
  /// The sum at which a parameter, or one of its numbers, has this coordinate, or is as near to it as the link allows.
  [[nodiscard]] double sum_for(int parameter, double coordinate) const;

  /// The density with row r's parameters at level r. `values` arrives with a level's constants, and gets the rest.
  [[nodiscard]] std::unique_ptr<Distribution> bind_rows(Panel coordinates, int rows, Values& values) const;
  /// One level's constants, for that.
  [[nodiscard]] Values values_at(const Values& values, int level) const;

 private:
  void add_offsets(int parameter, const Block& block, Panel sums) const;
  void bend(int parameter, int rows, double* sum, double* slope, double* curve) const;

  const Line& line_;
  const dsl::Source& source_;
  Layout layout_;
  std::vector<int> firsts_ = {0};
  std::vector<int> input_ends_;
  std::vector<double> offset_means_;
  std::vector<const CurvedLink*> links_;
  unsigned varying_ = 0;
};

/// A group's rows as a block of their own, from its first to its last.
struct RowSpan {
  RowSpan(const Block& whole, const Group& group, std::vector<Cells>& memory);

  int first = 0;
  Block block;
};

/// A group for each of a group's rows, with its place in the span as its level.
std::vector<Group> groups_by_row(const Group& group);

}  // namespace gdm
