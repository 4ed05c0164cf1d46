#include "train/fitter.hpp"

#include <fmt/format.h>

#include "data/stopwatch.hpp"
#include "model/posterior.hpp"
#include "train/exact_posterior.hpp"
#include "train/holdout.hpp"
#include "train/latents.hpp"
#include "train/methods.hpp"
#include "train/named_parameters.hpp"
#include "train/notes.hpp"
#include "train/posterior_draws.hpp"
#include "train/support.hpp"

namespace gdm {
namespace {

class Fitter final : Alternating, Monitor {
 public:
  Fitter(Model& model, Frame& frame, const Registry& registry, const FitOptions& options, Reporter& reporter,
         bool only_checks = false)
      : model_(model),
        frame_(frame),
        methods_(*model.spec, registry),
        given_(options),
        reporter_(reporter),
        may_restart_(options.start == nullptr),
        trainer_(model, frame,
                 {.earlier = options.update,
                  .stage = methods_.learned_scale().empty() ? Stage::mode : Stage::held,
                  .seed = options.seed,
                  .only_checks = only_checks},
                 reporter) {
    if (model.spec->method) options_ = model.spec->method->options;
    restart(0);
    if (options.start != nullptr) trainer_.move_to(*options.start);
    if (frame.rows > 0 && std::ranges::any_of(model.factors, learns))
      choice_ = methods_.choose(trainer_.job(), trainer_.whole_job());
    const bool is_closed = !trainer_.hidden() && !trainer_.has_learners();
    if (trainer_.whole_job().parameters == 0 || (is_closed && choice_.route <= Route::descend)) choice_ = {};
  }

  void run() {
    if (choice_.route != Route::none && given_.update != nullptr) {
      throw Error(
          fmt::format("--update cannot add these rows exactly, because {}; fit on all the files together instead",
                      trainer_.hidden() ? "their missing cells need EM" : "the fit is iterative"));
    }
    if (choice_.route != Route::none) {
      model_.record.method = choice_.method.name();
      model_.record.iterations = 0;
      follow_route();
      for (Factor& factor : model_.factors) factor.statistics.clear();
    } else if (model_.spec->method && frame_.rows > 0) {
      const std::string cause = model_.record.method.empty() ? "the estimate has a closed form"
                                                             : "'" + model_.record.method + "' learns by itself";
      reporter_.note(fmt::format("{}, so '{}' was not needed", cause, model_.spec->method->plugin.name()));
    }
    if (!started_) start_hooks();
    model_.record.parameters = trainer_.whole_job().parameters;
    note_findings(model_, trainer_.findings(), reporter_);
    note_termination(model_.record, choice_.route != Route::none, reporter_);
    for (const std::string& warning : posterior_warnings(model_)) reporter_.note(warning);
    if (given_.hooks != nullptr) given_.hooks->on_finish(state(whole_objective()));
  }

 private:
  void follow_route() {
    if (choice_.route == Route::solve) {
      start_hooks();
      trainer_.lift_repairs();
      solve_exactly(model_, frame_, trainer_);
      return;
    }
    const bool is_final = choice_.route <= Route::descend;
    // A joint objective starts from the usual estimate, unless the user gives a start or wants only the last steps.
    if (is_final || given_.start == nullptr || choice_.route == Route::sample) estimate(is_final);
    if (is_final && model_.record.termination == Termination::stalled) check_support(model_, frame_);
    if (choice_.route == Route::joint) fit_jointly();
    order_latent_levels(model_, frame_);
    if (choice_.route == Route::sample) sample();
  }

  /// The maximum, with the repairs for rows that have none. If it is not `is_final`, the default method finds it
  /// unseen.
  void estimate(bool is_final) {
    if (!trainer_.hidden() && !trainer_.has_learners()) return;
    const auto optimise = [&] {
      if (is_final ? choice_.route == Route::alternate : trainer_.hidden()) return minimise(*this, is_final);
      std::vector<Learner*> plain = trainer_.learners();
      std::vector<Learner*> watched = plain;
      std::erase_if(watched, [&](const Learner* learner) { return !is_final || learner->holdout() == 0; });
      std::erase_if(plain, [&](const Learner* learner) { return is_final && learner->holdout() > 0; });
      trainer_.descend(plain, frame_, Likelihood::seen,
                       [&](GradientObjective& objective) { minimise(objective, is_final && watched.empty()); });
      if (!watched.empty()) stop_early(watched);
    };
    optimise();
    const auto is_settled = [&] {
      const Termination end = model_.record.termination;
      return end != Termination::stopped &&
             (end != Termination::iteration_limit || options_.find("iterations") == nullptr);
    };
    if (is_settled() && trainer_.examine(is_final)) {
      may_restart_ = false;
      trainer_.descend(frame_, trainer_.hidden() ? Likelihood::expected : Likelihood::seen,
                       trainer_.hidden() ? methods_.partial_step() : nullptr);
      optimise();
      if (is_final && is_settled()) trainer_.examine(true);
    }
  }

  void stop_early(const std::vector<Learner*>& learners) {
    constexpr int patience = 10;
    const std::optional<Holdout> parts = Holdout::split(model_, frame_, learners[0]->holdout(), given_.seed);
    const Frame training = parts ? without_weightless(model_, parts->training) : frame_;
    const Frame validation = parts ? without_weightless(model_, parts->validation) : frame_;
    trainer_.descend(learners, training, Likelihood::seen, [&](GradientObjective& objective) {
      GradientObjective judge(model_, validation, learners, {});
      BestSoFar best(patience);
      std::vector<double> best_theta;
      const auto is_over = [&] {
        if (best.take(judge.row_loss(objective.theta())))
          best_theta.assign(objective.theta().begin(), objective.theta().end());
        return best.is_over();
      };
      if (parts) is_over_ = is_over;
      minimise(objective, true);
      is_over_ = nullptr;
      if (best.is_over()) model_.record.termination = Termination::converged;
      if (model_.record.termination != Termination::stopped) std::ranges::copy(best_theta, objective.theta().begin());
    });
  }

  void fit_jointly() {
    const bool conditional = model_.spec->is_conditional();
    trainer_.learn_everything();
    trainer_.descend(frame_, conditional ? Likelihood::conditional : Likelihood::marginal,
                     [&](GradientObjective& objective) {
                       minimise(objective, true);
                       Evaluation end;
                       objective.evaluate(objective.theta(), Order::value, 1, end);
                       if (conditional && model_.variables[model_.target].info.kind == Kind::category &&
                           end.value < 1e-6 * weight()) {
                         reporter_.note(
                             "the classes are separable, so conditional training has no finite optimum and its "
                             "probabilities are too sure; give the parameters priors");
                         model_.record.termination = Termination::stalled;
                       }
                     });
  }

  void sample() {
    trainer_.learn_everything();
    trainer_.lift_repairs();
    GradientObjective objective = trainer_.posterior(model_.spec->is_conditional() ? Likelihood::conditional
                                                     : trainer_.hidden()           ? Likelihood::marginal
                                                                                   : Likelihood::seen);
    Evaluation start;
    objective.evaluate(objective.theta(), Order::value, 1, start);
    if (start.value == infinity) {
      check_support(model_, frame_);
      throw Error("the priors and the rows allow no common start; widen the bounds of the priors");
    }
    minimise(objective, true);
    adopt_draws(model_, objective, trainer_.learning_factors(), given_.seed, reporter_);
  }

  void minimise(Objective& objective, bool is_final) {
    if (!is_final) {
      methods_.improve(objective, 200);
      return;
    }
    if (choice_.method->suitability(objective.job()) == 0) (void)methods_.choose(objective.job(), objective.job());
    current_ = dynamic_cast<GradientObjective*>(&objective);
    iterating_ = true;
    if (!started_) start_hooks();
    try {
      model_.record.termination = choice_.method->minimise(objective, options_, *this);
    } catch (const Error&) {
      throw;  // it may be the objective's, or a hook's
    } catch (...) {
      rethrow_naming(choice_.method.name());
    }
    iterating_ = false;
    current_ = nullptr;
  }

  [[nodiscard]] Job job() const override {
    Job job = trainer_.whole_job();
    job.hidden = true;
    return job;
  }
  double expect(int every) override { return trainer_.expect(trainer_.has_learners() ? 1 : every); }
  void maximize() override { trainer_.maximize(methods_.partial_step()); }
  [[nodiscard]] double weight() const override { return total_weight(frame_); }
  [[nodiscard]] bool has_random_start() const override { return may_restart_ && has_latents(model_); }

  void restart(int attempt) override {
    if (attempt > 0) reporter_.progress(fmt::format("fitting, start {}", attempt + 1), -1);
    const bool guesses = has_latents(model_) && frame_.rows > 0;
    const Frame start = guesses ? guess_latents(model_, frame_, given_.seed, attempt) : frame_;
    trainer_.start(start, guesses);
    if (trainer_.hidden()) trainer_.descend(start, Likelihood::seen, methods_.partial_step());
  }

  void weigh_unlabelled(double factor) override {
    if (std::exchange(weighed_, true) || model_.variables[model_.target].origin == Variable::Origin::latent) return;
    const auto weights = std::make_shared<Column>(ColumnInfo(), frame_.rows);
    for (std::int64_t row = 0; row < frame_.rows; ++row) {
      weights->numbers(0)[row] = frame_.weight(row) * (frame_.columns[model_.target]->is_missing(row) ? factor : 1);
    }
    frame_.weights = weights;
  }

  [[nodiscard]] Deferred whole_objective() const {
    return Deferred([this] { return trainer_.objective(); });
  }

  [[nodiscard]] FitState state(Deferred objective) {
    decltype(FitState::set) setter;
    if (iterating_ && choice_.route != Route::sample) setter = [this](const NamedValues& values) { set(values); };
    return {.iteration = model_.record.iterations,
            .objective = std::move(objective),
            .elapsed = watch_.seconds(),
            .theta = current_ != nullptr ? current_->theta() : std::span<double>(),
            .options = &options_,
            .method = choice_.route != Route::none ? &choice_.method.description : nullptr,
            .fitted = [this] { return as_it_stands(); },
            .set = std::move(setter)};
  }

  void set(const NamedValues& values) {
    const ParameterChange change(as_it_stands(), values);
    if (current_ != nullptr) return change.apply(*current_, current_->theta());
    change.apply(trainer_, model_, frame_);
    may_restart_ = false;
    trainer_.expect(1);  // or the next step would start from the statistics of the old parameters
  }

  [[nodiscard]] Model as_it_stands() const {
    Model copy = current_ != nullptr ? current_->model_at(current_->theta()) : model_;
    if (iterating_) copy.record.termination = Termination::stopped;
    complete_fit(copy, frame_);
    return copy;
  }

  void start_hooks() {
    started_ = true;
    if (given_.hooks != nullptr) given_.hooks->on_start(state(whole_objective()));
  }

  bool proceed(double objective) override {
    ++model_.record.iterations;
    reporter_.progress(fmt::format("fitting, iteration {}, objective {:.8g}", model_.record.iterations, objective), -1);
    return (given_.hooks == nullptr || given_.hooks->on_iteration(state(objective))) && !(is_over_ && is_over_());
  }
  bool proceed_after_batch(double objective) override {
    return given_.hooks == nullptr || given_.hooks->on_batch(state(objective));
  }

  Model& model_;
  Frame& frame_;
  Methods methods_;
  FitOptions given_;
  Reporter& reporter_;
  bool may_restart_;
  bool weighed_ = false;
  bool started_ = false;
  bool iterating_ = false;
  Stopwatch watch_;
  Trainer trainer_;
  Methods::Choice choice_;
  Options options_;
  std::function<bool()> is_over_;         // asked after each iteration, while rows are held out
  GradientObjective* current_ = nullptr;  // while the chosen method follows one
};

}  // namespace

void run_fit(Model& model, Frame frame, const Registry& registry, const FitOptions& options, Reporter& reporter) {
  Fitter(model, frame, registry, options, reporter).run();
}

void check_method(Model& model, Frame frame, const Registry& registry) {
  Reporter silent;
  Fitter(model, frame, registry, {}, silent, true);
}

}  // namespace gdm
