#pragma once

// The loss of a regression's rows at one level: the density's derivatives pass through the links to the predictors.

#include <gdm/panel_store.hpp>

#include "train/regression_learner.hpp"

namespace gdm {

class LevelSums {
 public:
  LevelSums(const RegressionLearner& learner, int level, std::span<const double> z, const Values& values, Order order,
            bool expected);

  /// `first_row` is the block's place in the frame.
  void add(const Block& whole, const Group& group, std::int64_t first_row);
  void merge(LevelSums& later);
  /// `diagonal` is `diagonal_places` of the Hessian's blocks, if each level has one.
  void collect(EvaluationPart out, const std::vector<std::size_t>& diagonal);

 private:
  using Piece = RegressionLearner::Piece;

  /// The memory for one block, which is this thread's.
  struct Panels {
    double* values;
    double* weights;
    Panel coordinates, scratch, slopes, curves, first, second;
  };

  [[nodiscard]] Panels panels() const;
  /// Each of these two adds to the loss, and writes its derivatives by each row's coordinates.
  void differentiate_response(const Block& block, const Panels& at);
  void differentiate_slopes(const Block& block, const Panels& at);
  void unbend(int rows, const Panels& at) const;
  void pass_back(std::size_t piece, int rows, const Panels& at);
  void add_coupling(int rows, const Panels& at);
  [[nodiscard]] double* second(const Panels& at, int a, int b) const;
  /// The coordinate that an element of a piece moves.
  [[nodiscard]] int coordinate_of(const Piece& piece, std::size_t element) const;

  const RegressionLearner& learner_;
  const RowParameters& rows_;
  int level_;
  Order order_;
  bool expected_;
  std::ptrdiff_t seconds_;
  Values values_;
  std::vector<double> constants_;
  std::vector<const Piece*> pieces_;
  std::vector<std::size_t> firsts_;           // of each piece among this level's elements, and one past the last
  std::vector<std::unique_ptr<Tape>> tapes_;  // by piece
  std::vector<Tape*> by_predictor_;
  double loss_ = 0;
  Residuals residuals_;
  std::vector<double> gradient_;   // by element; the tapes keep their own
  std::vector<double> curvature_;  // the diagonal, or the lower triangle in a square; the tapes keep their own blocks
};

}  // namespace gdm
