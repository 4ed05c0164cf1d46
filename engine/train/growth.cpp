#include "train/growth.hpp"

#include <gdm/block_cholesky.hpp>

#include "train/gradient_objective.hpp"
#include "train/holdout.hpp"
#include "train/regression_learner.hpp"

namespace gdm {
namespace {

constexpr std::int64_t most_rows_to_repeat = 50000;
/// On pure noise, the held-out likelihood ratio of the best round passes e^g in at most about one of e^g fits (Ville).
constexpr double chance_gain = 2;

class Growth {
 public:
  Growth(Model& model, const Frame& frame, int factor, Workshop& workshop, std::set<Finding>& findings)
      : model_(model),
        frame_(frame),
        workshop_(workshop),
        learner_(model, frame, factor, {.seed = workshop.seed()}, findings),
        whole_(model, frame, {&learner_}, {}),
        theta_(whole_.theta().begin(), whole_.theta().end()) {
    for (const auto& grown : learner_.grown()) {
      schedule_.rounds = std::max(schedule_.rounds, grown->schedule().rounds);
      schedule_.holdout = std::max(schedule_.holdout, grown->schedule().holdout);
      schedule_.patience = std::max(schedule_.patience, grown->schedule().patience);
    }
  }

  void run() {
    const std::optional<Holdout> parts =
        schedule_.holdout > 0 ? Holdout::split(model_, frame_, schedule_.holdout, workshop_.seed()) : std::nullopt;
    const std::vector<double> start = theta_;
    if (parts) schedule_.rounds = grow_while_it_helps(*parts);
    if (!parts || frame_.rows <= most_rows_to_repeat) {
      // A spread that was fitted to the rows held out is honest, and one fitted to the rest would be too narrow.
      const bool keeps_theta = parts && has_only_constants();
      if (!keeps_theta) theta_ = start;
      grow_on_all(keeps_theta);
    }
    whole_.commit(theta_, nullptr, model_);
    bind(model_, model_.factors[learner_.factor]);
  }

 private:
  [[nodiscard]] bool has_only_constants() const {
    return std::ranges::all_of(learner_.weights(), [](const Weight& weight) { return weight.reach == 0; });
  }

  /// Returns the best number of rounds, and leaves the predictors and theta as they were then.
  int grow_while_it_helps(const Holdout& parts) {
    GradientObjective training(model_, parts.training, {&learner_}, {});
    GradientObjective validation(model_, parts.validation, {&learner_}, {});
    for (const auto& grown : learner_.grown()) grown->start(parts.training, workshop_);
    BestSoFar best(schedule_.patience);
    std::vector<double> best_theta = theta_;
    std::vector<double> first_theta;
    std::optional<double> first_loss;
    double gain = 0;
    for (bool goes_on = true; goes_on && !best.is_over();) {
      goes_on = round(training, !has_only_constants());
      if (has_only_constants()) step(validation);
      const double loss = validation.row_loss(theta_);
      if (!first_loss) first_loss = loss, first_theta = theta_;
      if (best.take(loss)) best_theta = theta_, gain = *first_loss - loss;
      goes_on = workshop_.proceed(loss) && goes_on;
    }
    const bool is_real = gain > chance_gain;
    const int rounds = is_real ? best.best_step() : 1;
    theta_ = is_real ? best_theta : first_theta;
    for (const auto& grown : learner_.grown()) grown->rounds = std::min(grown->rounds, rounds);
    return rounds;
  }

  void grow_on_all(bool keeps_theta) {
    for (const auto& grown : learner_.grown()) grown->start(frame_, workshop_);
    for (int done = 1; done <= schedule_.rounds; ++done) {
      const bool goes_on = round(whole_, !keeps_theta);
      if (!workshop_.proceed(evaluation_.value) || !goes_on) break;
    }
    for (int left = 50; left > 0 && !keeps_theta && step(whole_) > 1e-10 * total_weight(frame_);) --left;
  }

  /// Returns whether any predictor has more to add.
  bool round(GradientObjective& objective, bool moves_theta) {
    const auto& all = learner_.grown();
    for (const auto& grown : all) grown->listen();
    if (std::ranges::any_of(all, &GrownOutputs::wants_derivatives))
      objective.evaluate(theta_, Order::diagonal, 1, evaluation_);
    if (evaluation_.value == infinity)
      throw Error(
          "the loss of this regression is not finite; check the response for cells outside its density's support");
    bool goes_on = false;
    for (const auto& grown : all) goes_on = grown->grow() || goes_on;
    if (moves_theta) step(objective);
    return goes_on;
  }

  /// One damped step of Newton's for the parameters that do not grow. Returns its gain.
  double step(GradientObjective& objective) {
    if (theta_.empty()) return 0;
    Evaluation here;
    objective.evaluate(theta_, Order::diagonal, 1, here);
    Eigen::VectorXd move = -Eigen::Map<Eigen::VectorXd>(here.gradient.data(), std::ssize(theta_));
    BlockCholesky(objective.blocks(Order::diagonal), std::move(here.curvature)).solve_in_place(move);
    move /= std::max(1.0, move.lpNorm<Eigen::Infinity>());
    Evaluation there;
    for (int trial = 0; trial < 8; ++trial, move /= 3) {
      std::vector<double> moved = theta_;
      Eigen::Map<Eigen::VectorXd>(moved.data(), move.size()) += move;
      objective.evaluate(moved, Order::value, 1, there);
      if (!(there.value <= here.value)) continue;
      theta_ = moved;
      return here.value - there.value;
    }
    return 0;
  }

  Model& model_;
  const Frame& frame_;
  Workshop& workshop_;
  RegressionLearner learner_;
  GradientObjective whole_;
  std::vector<double> theta_;
  Schedule schedule_{.rounds = 0, .patience = 0};
  Evaluation evaluation_;
};

}  // namespace

void grow_regression(Model& model, const Frame& frame, int factor, Workshop& workshop, std::set<Finding>& findings) {
  Growth(model, frame, factor, workshop, findings).run();
}

}  // namespace gdm
