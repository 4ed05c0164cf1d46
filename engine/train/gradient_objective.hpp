#pragma once

#include "train/prior_layer.hpp"
#include "train/row_loss.hpp"

namespace gdm {

struct ObjectiveOptions {
  Likelihood likelihood = Likelihood::seen;
  Stage stage = Stage::mode;
  bool expected = true;  // as in `Derivatives`
  std::uint64_t seed = 0;
};

/// Minus the log-posterior of the factors that have a learner. It changes neither them nor the model unless asked to.
class GradientObjective final : public Sampled {
 public:
  GradientObjective(const Model& model, const Frame& frame, std::vector<Learner*> learners, ObjectiveOptions options);

  [[nodiscard]] Job job() const override;
  std::span<double> theta() override { return theta_; }
  [[nodiscard]] std::vector<int> blocks(Order order) const override;
  void evaluate(std::span<const double> theta, Order order, int every, Evaluation& out) override;
  void evaluate_batch(std::span<const double> theta, std::int64_t first, std::int64_t count, Evaluation& out) override;
  [[nodiscard]] double row_weight() const override { return row_weight_; }
  [[nodiscard]] std::vector<Kink> kinks() const override;
  void in_parallel(int count, const std::function<void(int)>& work) override { for_each_task(count, work); }
  void keep(Draws kept) override { draws = std::move(kept); }

  /// The value without priors and penalties.
  double row_loss(std::span<const double> theta);
  /// The Hessian of a lone regression at theta, with its residuals.
  Evaluation examine(std::vector<Residuals>& residuals);
  /// Writes the parameters at a theta into a model's factors, without binding them. `random` is as in `PriorLayer`.
  void commit(std::span<const double> theta, Random* random, Model& into) const;
  /// A copy of the model, bound at a theta.
  [[nodiscard]] Model model_at(std::span<const double> theta) const;
  /// Moves a theta to the parameters of another state of the same model.
  void move(std::span<double> theta, const Model& other, const TermEdit& edit = {});
  /// Hands theta back to the learners.
  void settle();

  Draws draws;

 private:
  void evaluate(std::span<const double> theta, Order order, Selection rows, Evaluation& out,
                std::vector<Residuals>* residuals = nullptr);
  void add_hessian_by_differences(std::span<const double> theta, int every, Evaluation& out);
  void centre_hierarchies();
  [[nodiscard]] bool has_hessian() const;

  const Model& model_;
  std::int64_t rows_;
  std::vector<Learner*> learners_;
  std::vector<PriorLayer> layers_;
  ObjectiveOptions options_;
  RowLoss loss_;
  std::vector<double> theta_;
  double row_weight_;
};

}  // namespace gdm
