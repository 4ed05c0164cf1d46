#pragma once

#include "model/row_parameters.hpp"
#include "train/grown_outputs.hpp"
#include "train/learner.hpp"
#include "train/regression_start.hpp"

namespace gdm {

/// Learns a regression's predictors and its other parameters. Its z holds what is shared, then each level's own.
class RegressionLearner final : public Learner {
 public:
  /// The standard deviation of the prior that gives an estimate to weights that have none.
  static constexpr double repair_sd = 2.5;

  /// A run of z: a predictor's theta, or a parameter without a formula.
  struct Piece {
    int parameter = 0;
    int predictor = -1;
    std::shared_ptr<const Trainable> trainable;
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t curvature = 0;  // where its blocks start, with `Order::diagonal`
  };

  struct Setup {
    std::set<int> separated = {};  // the levels at which weights without a prior get that one
    std::uint64_t seed = 0;
  };

  /// Sets the factor's `offset_means`.
  RegressionLearner(Model& model, const Frame& frame, int index, Setup setup, std::set<Finding>& findings);

  [[nodiscard]] std::vector<int> blocks(Order order) const override;
  [[nodiscard]] bool has_hessian() const override;
  [[nodiscard]] MakeSums sums_at(std::span<const double> z, Order order, bool expected) const override;
  void add_penalty(std::span<const double> z, Order order, EvaluationPart out) const override;
  void commit(std::span<const double> z, const Unseen& unseen, Factor& into) const override;
  void move_to(const Factor& other) override { move_to_edited(other, {}); }
  void move_to_edited(const Factor& other, const TermEdit& edit) override;
  void lift_repairs() override { collapsed_.clear(); }

  /// By element of z. `input` is among the factor's inputs; what is no predictor's has no reach.
  [[nodiscard]] const std::vector<Weight>& weights() const { return weights_; }
  /// Whether it has weights that nothing keeps finite if the rows are separable.
  [[nodiscard]] bool may_diverge() const;
  /// The levels of the response that no row has, by level of the parents; their intercepts get the repairing prior.
  [[nodiscard]] const std::map<int, std::vector<std::string>>& absent_levels() const { return absent_levels_; }
  [[nodiscard]] const std::set<int>& separated() const { return separated_; }
  /// The level of the parents that an element of z belongs to; -1 if it is shared.
  [[nodiscard]] int level_of(std::size_t element) const;
  /// Its z with other terms for its only predictor.
  [[nodiscard]] std::vector<double> z_for(const std::vector<Term>& terms) const;
  [[nodiscard]] bool is_linear() const override;
  [[nodiscard]] double holdout() const override;
  /// Those of its predictors that grow by themselves. It can be evaluated once they have started.
  [[nodiscard]] const std::vector<std::shared_ptr<GrownOutputs>>& grown() const { return grown_; }
  /// Gives one extra row's worth of the response's variance to each scale that a perfect fit has brought to 0.
  /// Returns whether there was a new one.
  bool repair_collapse(std::set<Finding>& findings);
  /// Whether Pearson's residuals give the scale of its standard errors; and if so, whether those of all levels do.
  [[nodiscard]] bool has_dispersion() const;
  [[nodiscard]] bool is_one_block() const { return levels_ == 1 || shared_ > 0; }

 private:
  class Sums;
  friend class LevelSums;

  void add_pieces(const Model& model, const Frame& frame, int level, const RegressionStart& start,
                  std::set<Finding>& findings);
  [[nodiscard]] PredictorLayout::Intercept intercept_of(int predictor) const;
  /// A level's pieces, the shared ones first.
  [[nodiscard]] std::vector<const Piece*> pieces_of(int level) const;
  /// Those of one level alone, or with -1 the shared ones.
  [[nodiscard]] std::span<const Piece> own_pieces(int level) const;
  [[nodiscard]] std::optional<int> cuts() const;

  const Factor& source_;
  const Line& line_;
  std::uint64_t seed_;
  std::vector<std::shared_ptr<GrownOutputs>> grown_;
  const Response* response_;  // null if the density has none
  int levels_;
  std::vector<Role> roles_;
  std::set<int> separated_;
  std::map<int, std::vector<std::string>> absent_levels_;
  std::map<std::size_t, double> repairs_;           // by element of z: the precision of its repairing prior
  std::vector<std::vector<std::size_t>> floating_;  // intercepts that can all move together to no effect
  std::vector<double> scales_;                      // by parameter: of a typical step in its sum
  std::unique_ptr<const RowParameters> rows_;
  std::unique_ptr<FreeValues> free_;
  std::vector<Piece> pieces_;
  std::vector<std::size_t> level_starts_;  // among the pieces, and one past the last
  std::size_t shared_ = 0;                 // elements of z
  std::vector<Weight> weights_;
  std::map<std::size_t, double> collapsed_;  // by element of z: the power of it that is a precision
};

}  // namespace gdm
