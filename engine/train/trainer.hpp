#pragma once

#include "train/gradient_objective.hpp"
#include "train/regression_learner.hpp"

namespace gdm {

/// A model on its way to being fitted: each factor learns either from statistics or from gradients.
class Trainer {
 public:
  using Optimise = std::function<void(GradientObjective&)>;

  /// `model` has its shapes. `earlier` is a fit to add the rows to, or null. All must outlive the trainer.
  Trainer(Model& model, const Frame& frame, const Model* earlier, Reporter& reporter);

  /// Estimates what it can from the rows whose parents `start` shows, and readies the learners of the rest.
  /// With `guessed`, it shows more than the rows do.
  void start(const Frame& start, bool guessed);
  /// Whether the rows hide anything that the estimate depends on.
  [[nodiscard]] bool hidden() const { return hidden_; }
  [[nodiscard]] bool has_learners() const;
  /// Lets `optimise` minimise the learners' objective, and puts the result into the model.
  void descend(const Frame& frame, Question::Goal goal, const Optimise& optimise);

  /// The two halves of a step of EM. The first returns minus the log-likelihood.
  double expect(int every);
  void maximize(const Optimise& optimise);

  /// Gives the repairing prior to each classifier whose rows are separable. Returns whether there was any.
  bool repair_separation();
  /// Minus the log-posterior of the model as it stands.
  [[nodiscard]] double objective() const;
  [[nodiscard]] const std::vector<std::set<Finding>>& findings() const { return findings_; }

 private:
  struct Pass {
    std::vector<std::unique_ptr<Statistics>> statistics;  // by factor; null where there are none to gather
    double loss = 0;
    bool met_hidden = false;
  };

  [[nodiscard]] Pass gather(const Frame& frame, Question::Goal goal, const std::vector<int>& factors,
                            int every = 1) const;
  /// Returns the factors that ask for another pass.
  std::vector<int> estimate(Pass& pass, std::vector<std::pair<int, Values>>& estimates);
  void borrow_rows(int factor, Inference& inference, double share, Statistics& statistics) const;
  /// Adds the earlier fit's statistics to the first pass's, and keeps the sums for a later fit.
  void carry_over(Pass& pass);
  void commit(std::vector<std::pair<int, Values>>& estimates);
  void prepare_regression(int factor, bool separated);
  [[nodiscard]] std::vector<int> statistical_factors() const;
  [[nodiscard]] std::vector<Learner*> learners() const;

  Model& model_;
  const Frame& frame_;
  const Model* earlier_;
  Reporter& reporter_;
  std::vector<std::set<Finding>> findings_;
  std::vector<std::unique_ptr<Learner>> learners_;  // by factor; null where there is none
  std::vector<double> scales_;                      // by factor, from its start
  /// Factors that serve only some levels and found no estimate in their own rows. They cannot be left out, since the
  /// other levels score the column, so they get one row's weight of all the rows.
  std::set<int> borrowing_;
  Pass expected_;
  bool hidden_ = false;
};

}  // namespace gdm
