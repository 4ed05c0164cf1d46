#pragma once

// A factor whose estimate needs an optimiser, as a part of the objective. It knows the rows and nothing of priors.

#include "data/passes.hpp"
#include "model/frame.hpp"
#include "train/space.hpp"

namespace gdm {

/// Over the rows of one level: their weight, and the sum of their squared Pearson residuals.
struct Residuals {
  double weight = 0;
  double squares = 0;
};

/// A learner's part of an `Evaluation`.
struct EvaluationPart {
  double& value;
  std::span<double> gradient;
  std::span<double> curvature;
  std::vector<Residuals>* residuals = nullptr;  // by level, from a regression with a dispersion
};

/// Sums the loss, which is minus the log-density, and its derivatives over a range of rows.
class LossSums {
 public:
  virtual ~LossSums() = default;
  virtual void add(const Block& block, Groups groups) = 0;
  /// For a loss that is not a sum over rows: takes some whole sequences, in place of their blocks.
  virtual void add_sequences(const Frame& /*frame*/, Range /*rows*/) {}
  virtual void merge(LossSums& later) = 0;
  /// Adds to `out`.
  virtual void collect(EvaluationPart out) = 0;

  std::int64_t first_row = 0;  // of the frame, in the next block
};

/// Gives a weight that training had no row for, under its prior.
using Unseen = std::function<double(const PriorSpec&)>;

/// May change a predictor's terms before a learner moves to them.
using TermEdit = std::function<void(int factor, int predictor, int level, std::vector<Term>& terms)>;

/// Its const methods are called from many threads at once.
class Learner {
 public:
  using MakeSums = std::function<std::unique_ptr<LossSums>()>;

  explicit Learner(int factor_index) : factor(factor_index) {}
  virtual ~Learner() = default;

  /// As in `Smooth::blocks`. Without `has_hessian`, only `Order::diagonal` is ever asked for.
  [[nodiscard]] virtual std::vector<int> blocks(Order order) const = 0;
  [[nodiscard]] virtual bool has_hessian() const = 0;
  /// Whether its predictors are linear in z, and the share of the rows that they ask to hold out.
  [[nodiscard]] virtual bool is_linear() const { return true; }
  [[nodiscard]] virtual double holdout() const { return 0; }
  /// `expected` is as in `Derivatives`. `z` outlives the result.
  [[nodiscard]] virtual MakeSums sums_at(std::span<const double> z, Order order, bool expected) const = 0;
  /// Adds the loss of what is made up: pseudo-counts and repairs.
  virtual void add_penalty(std::span<const double> z, Order order, EvaluationPart out) const = 0;
  /// Writes the parameters into the factor.
  virtual void commit(std::span<const double> z, const Unseen& unseen, Factor& into) const = 0;
  /// Moves to the parameters of a bound factor of the same density, as far as they suit.
  virtual void move_to(const Factor& other) = 0;
  virtual void move_to_edited(const Factor& other, const TermEdit& /*edit*/) { move_to(other); }
  /// Drops the repairs of collapsed scales, for a posterior whose priors make them needless.
  virtual void lift_repairs() {}

  int factor;
  Space space;
};

/// Where each element of the diagonal is, in square blocks that follow one another.
std::vector<std::size_t> diagonal_places(const std::vector<int>& sides);
std::size_t curvature_size(const std::vector<int>& sides);

/// For each of a factor's columns, the size of a typical step in a location.
std::vector<double> column_scales(const Frame& frame, const Factor& factor);

}  // namespace gdm
