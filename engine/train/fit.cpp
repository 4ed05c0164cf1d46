#include "train/fit.hpp"

#include <fmt/format.h>

#include "data/stopwatch.hpp"
#include "dsl/suggest.hpp"
#include "train/notes.hpp"
#include "train/support.hpp"
#include "train/trainer.hpp"
#include "train/variables.hpp"

namespace gdm {
namespace {

/// A model with its variables and shapes, and the rows that they came from.
struct Prepared {
  Prepared(const std::shared_ptr<const Spec>& spec, Dataset& data, Reporter& reporter)
      : model(build_graph(spec, data)) {
    if (data.rows() == 0) throw Error(fmt::format("{}: the table has a header but no rows to fit", data.name()));
    if (model.weight >= 0) drop_weightless_rows(data, reporter);
    frame = learn_variables(model, weighty ? &*weighty : &data, reporter);
    shape_factors(model);
    check_support(model, frame);
    note_missing_cells(model, frame, {}, reporter);
  }

  /// A weight of 0 equals no row, so such a row must not even add a level.
  void drop_weightless_rows(const Dataset& data, Reporter& reporter) {
    Frame weights;
    weights.rows = data.rows();
    weights.data = &data;
    weights.columns.assign(model.variables.size(), learn_variable(model, data, model.weight));
    set_weights(model, weights);
    std::int64_t weightless = 0;
    for (std::int64_t row = 0; row < weights.rows; ++row) weightless += weights.weight(row) == 0 ? 1 : 0;
    if (weightless == data.rows())
      throw Error(fmt::format("{}: every weight is 0, so there are no rows to fit", data.name()));
    if (weightless == 0) return;
    weighty = data.where(*weights.weights);
    reporter.note(fmt::format("left out {} with a weight of 0", counted(weightless, "row")));
  }

  Model model;
  std::optional<Dataset> weighty;
  Frame frame;
};

class Unwatched final : public Monitor {
 public:
  bool proceed(double /*objective*/) override { return true; }
};

class Fitter final : Alternating, Monitor {
 public:
  Fitter(Model& model, const Frame& frame, const Registry& registry, const FitOptions& options, Reporter& reporter)
      : model_(model),
        frame_(frame),
        registry_(registry),
        hooks_(options.hooks),
        reporter_(reporter),
        trainer_(model, frame, reporter) {}

  void run() {
    trainer_.start(frame_);
    if (hooks_ != nullptr) hooks_->on_start(state(trainer_.objective()));
    if (trainer_.hidden() || trainer_.has_learners()) {
      optimise();
      const Termination end = model_.record.termination;
      if ((end == Termination::converged || end == Termination::stalled || !limit_was_written()) &&
          end != Termination::stopped && trainer_.repair_separation()) {
        optimise();
      }
    } else if (model_.spec->method) {
      reporter_.note(
          fmt::format("the estimate has a closed form, so '{}' was not needed", model_.spec->method->plugin.name()));
    }
    model_.record.rows = frame_.rows;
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
    if (trainer_.hidden()) {
      trainer_.descend(frame_, Question::Goal::groups, partial_step());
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

  [[nodiscard]] Job job() const override { return {.rows = frame_.rows, .hidden = true}; }
  double expect() override { return trainer_.expect(); }
  void maximize() override { trainer_.maximize(partial_step()); }
  [[nodiscard]] double weight() const override { return total_weight(frame_); }

  bool proceed(double objective) override {
    ++model_.record.iterations;
    reporter_.progress(fmt::format("fitting, iteration {}, objective {:.8g}", model_.record.iterations, objective), -1);
    return hooks_ == nullptr || hooks_->on_iteration(state(objective));
  }

  Model& model_;
  const Frame& frame_;
  const Registry& registry_;
  Hooks* hooks_;
  Reporter& reporter_;
  Stopwatch watch_;
  Trainer trainer_;
};

}  // namespace

Model fit_model(const std::shared_ptr<const Spec>& spec, Dataset& data, const Registry& registry,
                const FitOptions& options, Reporter& reporter) {
  Prepared prepared(spec, data, reporter);
  Fitter(prepared.model, prepared.frame, registry, options, reporter).run();
  return std::move(prepared.model);
}

void check_model(const std::shared_ptr<const Spec>& spec, Dataset* data, Reporter& reporter) {
  if (data != nullptr) {
    Prepared(spec, *data, reporter);
  } else {
    build_graph(spec, Schema());
  }
}

Model fixed_model(const std::shared_ptr<const Spec>& spec) {
  for (const Line& line : spec->lines) {
    for (std::size_t p = 0; p < line.density.parameters.size(); ++p) {
      if (line.density.parameters[p].fixed) continue;
      const char* name = line.density.plugin.description.parameters[p].name;
      spec->fail(line.density.span_of(name),
                 fmt::format("this model has not been fitted, and '{}' needs to be learned", name),
                 "run gdm fit, and give the file that it writes");
    }
  }
  Model model = build_graph(spec, Schema());
  Reporter silent;
  learn_variables(model, nullptr, silent);
  shape_factors(model);
  return model;
}

}  // namespace gdm
