#include "train/fitter.hpp"

#include <fmt/format.h>

#include "data/stopwatch.hpp"
#include "dsl/suggest.hpp"
#include "train/latents.hpp"
#include "train/notes.hpp"
#include "train/trainer.hpp"

namespace gdm {
namespace {

class Unwatched final : public Monitor {
 public:
  bool proceed(double /*objective*/) override { return true; }
};

class Fitter final : Alternating, Monitor {
 public:
  Fitter(Model& model, Frame& frame, const Registry& registry, const FitOptions& options, Reporter& reporter)
      : model_(model),
        frame_(frame),
        registry_(registry),
        hooks_(options.hooks),
        seed_(options.seed),
        updates_(options.update != nullptr),
        reporter_(reporter),
        trainer_(model, frame, options.update, reporter) {}

  void run() {
    restart(0);
    const bool iterates = frame_.rows > 0 && (trainer_.hidden() || trainer_.has_learners()) &&
                          std::ranges::any_of(model_.factors, learns);
    if (iterates && updates_) {
      throw Error(
          "--update cannot add these rows exactly, because their missing cells need EM; fit on all the files together "
          "instead");
    }
    if (hooks_ != nullptr) hooks_->on_start(state(trainer_.objective()));
    if (iterates) {
      optimise();
      const Termination end = model_.record.termination;
      if ((end == Termination::converged || end == Termination::stalled || !limit_was_written()) &&
          end != Termination::stopped && trainer_.repair_separation()) {
        may_restart_ = false;
        trainer_.descend(frame_, Question::Goal::posterior, trainer_.hidden() ? partial_step() : nullptr);
        optimise();
      }
      order_latent_levels(model_, frame_);
      for (Factor& factor : model_.factors) factor.statistics.clear();
    } else if (model_.spec->method) {
      reporter_.note(
          fmt::format("the estimate has a closed form, so '{}' was not needed", model_.spec->method->plugin.name()));
    }
    note_findings(model_, trainer_.findings(), reporter_);
    note_termination(model_.record, reporter_);
    if (hooks_ != nullptr) hooks_->on_finish(state(trainer_.objective()));
  }

 private:
  [[nodiscard]] bool limit_was_written() const {
    return model_.spec->method && model_.spec->method->options.find("iterations") != nullptr;
  }
  [[nodiscard]] FitState state(double objective) const {
    return {.iteration = model_.record.iterations, .objective = objective, .elapsed = watch_.seconds()};
  }

  void optimise() {
    // A method that only alternates can fit a model that hides nothing too.
    const std::optional<Call<Optimiser>>& named = model_.spec->method;
    if (trainer_.hidden() || (named && named->plugin->suitability(job()) > 0 &&
                              named->plugin->suitability({.parameters = 1, .largest_block = 1}) == 0)) {
      minimise(*this);
    } else {
      trainer_.descend(frame_, Question::Goal::groups, [&](GradientObjective& objective) { minimise(objective); });
    }
  }

  /// Runs the method that the model names, or else the most suitable.
  void minimise(Objective& objective) {
    const Job job = objective.job();
    const std::optional<Call<Optimiser>>& named = model_.spec->method;
    const std::vector<Named<Optimiser>> able = able_methods(job);
    if (named && named->plugin->suitability(job) == 0) {
      std::vector<std::string> names;
      for (const auto& method : able) names.push_back(method.name());
      model_.spec->fail(
          named->syntax->head,
          fmt::format("'{}' cannot fit this model, which {}", named->plugin.name(),
                      job.hidden ? "has latent variables or missing cells to sum over"
                                 : fmt::format("has {} and hides nothing", counted(job.parameters, "parameter"))),
          "remove this line, or use " + dsl::list_names(names));
    }
    const Named<Optimiser>& method = named ? named->plugin : able.front();
    model_.record.method = method.name();
    model_.record.termination = method->minimise(objective, named ? named->options : Options(), *this);
  }

  /// The best first; never empty.
  [[nodiscard]] std::vector<Named<Optimiser>> able_methods(const Job& job) const {
    std::vector<Named<Optimiser>> able;
    for (const Registry::Entry& entry : registry_.entries()) {
      if (entry.kind == PluginKind::method && Named<Optimiser>(entry)->suitability(job) > 0) able.emplace_back(entry);
    }
    if (able.empty()) throw Error("no loaded method can fit this model; check the installation with: gdm plugin list");
    std::ranges::stable_sort(able, std::greater(), [&](const auto& method) { return method->suitability(job); });
    return able;
  }

  /// Within EM a few steps are enough, since the next expectation moves the optimum anyway.
  [[nodiscard]] Trainer::Optimise partial_step() const {
    return [this](GradientObjective& objective) {
      Unwatched unwatched;
      const Options few{.written = {{"iterations", {.number = 4}}}};
      able_methods(objective.job()).front()->minimise(objective, few, unwatched);
    };
  }

  [[nodiscard]] Job job() const override {
    Job job{.rows = frame_.rows, .hidden = true};
    for (const Factor& factor : model_.factors) {
      for (const Value& value : factor.values) job.parameters += std::ssize(value.numbers);
    }
    return job;
  }
  double expect(int every) override { return trainer_.expect(trainer_.has_learners() ? 1 : every); }
  void maximize() override { trainer_.maximize(partial_step()); }
  [[nodiscard]] double weight() const override { return total_weight(frame_); }
  [[nodiscard]] bool has_random_start() const override { return may_restart_ && has_latents(model_); }

  void restart(int attempt) override {
    if (attempt > 0) reporter_.progress(fmt::format("fitting, start {}", attempt + 1), -1);
    const bool guesses = has_latents(model_) && frame_.rows > 0;
    const Frame start = guesses ? guess_latents(model_, frame_, seed_, attempt) : frame_;
    trainer_.start(start, guesses);
    if (trainer_.hidden()) trainer_.descend(start, Question::Goal::groups, partial_step());
  }

  void weigh_unlabelled(double factor) override {
    if (!may_restart_ || model_.variables[model_.target].origin == Variable::Origin::latent) return;
    const auto weights = std::make_shared<Column>(ColumnInfo(), frame_.rows);
    for (std::int64_t row = 0; row < frame_.rows; ++row) {
      weights->numbers(0)[row] = frame_.weight(row) * (frame_.columns[model_.target]->is_missing(row) ? factor : 1);
    }
    frame_.weights = weights;
  }

  bool proceed(double objective) override {
    ++model_.record.iterations;
    reporter_.progress(fmt::format("fitting, iteration {}, objective {:.8g}", model_.record.iterations, objective), -1);
    return hooks_ == nullptr || hooks_->on_iteration(state(objective));
  }

  Model& model_;
  Frame& frame_;
  const Registry& registry_;
  Hooks* hooks_;
  std::uint64_t seed_;
  bool updates_;
  bool may_restart_ = true;
  Reporter& reporter_;
  Stopwatch watch_;
  Trainer trainer_;
};

}  // namespace

void run_fit(Model& model, Frame frame, const Registry& registry, const FitOptions& options, Reporter& reporter) {
  Fitter(model, frame, registry, options, reporter).run();
}

}  // namespace gdm
