#pragma once

#include "train/gradient_objective.hpp"
#include "train/regression_learner.hpp"

namespace gdm {

/// A model on its way to being fitted: each factor learns either from statistics or from gradients.
class Trainer {
 public:
  using Optimise = std::function<void(GradientObjective&)>;

  struct Setup {
    const Model* earlier = nullptr;  // a fit to add the rows to
    Stage stage = Stage::mode;       // of its objectives, but for `posterior`
    std::uint64_t seed = 0;
    bool only_checks = false;  // what learns by itself is left out
  };

  /// `model` has its shapes. All must outlive the trainer.
  Trainer(Model& model, const Frame& frame, Setup setup, Reporter& reporter);

  /// Estimates what it can from the rows whose parents `start` shows, and readies the learners of the rest.
  /// With `guessed`, it shows more than the rows do.
  void start(const Frame& start, bool guessed);
  /// Takes the parameters of the factors that another fit has too. Throws `Error` if it has none.
  void move_to(const Model& other);
  /// Whether the rows hide anything that the estimate depends on.
  [[nodiscard]] bool hidden() const { return hidden_; }
  [[nodiscard]] bool has_learners() const;
  [[nodiscard]] const Learner* learner(int factor) const { return learners_[factor].get(); }
  [[nodiscard]] std::vector<Learner*> learners() const;
  [[nodiscard]] std::vector<int> learning_factors() const;
  /// The outline of the learners' objective, and that of an objective over all the factors.
  [[nodiscard]] Job job() const;
  [[nodiscard]] Job whole_job() const;

  /// Gives a learner to the factors with a closed form too.
  void learn_everything();
  /// Drops the repairs that priors make needless in a posterior.
  void lift_repairs();
  /// Lets `optimise` minimise the learners' objective, and puts the result into the model.
  void descend(const Frame& frame, Likelihood likelihood, const Optimise& optimise) {
    descend(learners(), frame, likelihood, optimise);
  }
  void descend(const std::vector<Learner*>& some, const Frame& frame, Likelihood likelihood, const Optimise& optimise);
  [[nodiscard]] GradientObjective posterior(Likelihood likelihood) const;

  /// The two halves of a step of EM. The first returns minus the log-likelihood.
  double expect(int every);
  void maximize(const Optimise& optimise);

  /// Repairs each fitted regression that has no estimate, and returns whether there was any. `with_errors` gives the
  /// others their standard errors.
  bool examine(bool with_errors);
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
  void prepare_regression(int factor, std::set<int> separated);
  /// Returns whether it was repaired.
  bool examine(RegressionLearner& learner, bool with_errors);
  [[nodiscard]] bool needs_learner(int factor, Estimate& result);
  [[nodiscard]] std::vector<int> statistical_factors() const;

  Model& model_;
  const Frame& frame_;
  Setup setup_;
  Reporter& reporter_;
  std::vector<std::set<Finding>> findings_;
  std::vector<std::unique_ptr<Learner>> learners_;  // by factor; null where there is none
  std::vector<std::vector<double>> scales_;         // by factor, from its start
  std::vector<std::vector<ExtraRow>> extra_rows_;   // by factor
  /// Factors that serve only some levels and found no estimate in their own rows. They cannot be left out, since the
  /// other levels score the column, so they get one row's weight of all the rows.
  std::set<int> borrowing_;
  std::set<int> examined_;  // the regressions that have been searched for separation
  Pass expected_;
  std::optional<Frame> completed_;  // the rows of that pass, if they hide inputs
  bool hidden_ = false;
  bool has_started_ = false;
};

}  // namespace gdm
