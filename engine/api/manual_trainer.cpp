#include "api/manual_trainer.hpp"

#include <fmt/format.h>

#include "data/made_columns.hpp"
#include "infer/hidden_inputs.hpp"
#include "train/latents.hpp"
#include "train/methods.hpp"
#include "train/named_parameters.hpp"
#include "train/notes.hpp"

namespace gdm {
namespace {

/// `seen` is the fastest, and equals `marginal` if the rows hide nothing and every line has a learner.
Likelihood likelihood_of(const Model& model, const Frame& frame, const Trainer& trainer) {
  if (model.spec->is_conditional()) return Likelihood::conditional;
  bool is_seen = !trainer.hidden() && !hides_inputs(model, frame);
  for (int f = 0; f < std::ssize(model.factors); ++f) {
    const Factor& factor = model.factors[f];
    is_seen = is_seen && (factor.ignored || trainer.learner(f) != nullptr) &&
              std::ranges::all_of(factor.parents, [&](int id) { return frame.columns[id]->missing == 0; });
  }
  return is_seen ? Likelihood::seen : Likelihood::marginal;
}

Frame with_total_weight(Frame frame, double total) {
  const double factor = total / total_weight(frame);
  if (factor == 1) return frame;
  std::vector<double> weights(frame.rows);
  for (std::int64_t row = 0; row < frame.rows; ++row) weights[row] = factor * frame.weight(row);
  frame.weights = column_of_numbers("weight", weights);
  return frame;
}

}  // namespace

void check_theta(std::span<const double> numbers, std::size_t size) {
  if (numbers.size() != size)
    throw Error(
        fmt::format("theta has {}, not {}", counted(static_cast<std::int64_t>(size), "number"), numbers.size()));
  if (!std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); }))
    throw Error("theta must be finite; if a loop has diverged, take shorter steps");
}

struct ManualTrainer::Learning {
  Learning(const Prepared& prepared, std::uint64_t seed, Reporter& reporter)
      : model(prepared.model), frame(prepared.frame), trainer(model, frame, {.seed = seed}, reporter) {}

  Model model;
  Frame frame;
  Trainer trainer;
};

/// The objective over one table, whose weights are scaled to sum to those of the training rows.
struct ManualTrainer::View {
  View(std::shared_ptr<Dataset> table, Frame rows, const Learning& learning)
      : data(std::move(table)),
        frame(std::move(rows)),
        objective(
            learning.model, frame, learning.trainer.learners(),
            {.likelihood = likelihood_of(learning.model, frame, learning.trainer), .seed = Batch::shuffling_seed}),
        has_ranges(frame.rows == data->rows() &&
                   !hides_inputs(learning.model, learning.model.spec->is_conditional()
                                                     ? without(frame, {learning.model.target})
                                                     : frame)) {}

  std::shared_ptr<Dataset> data;
  Frame frame;
  GradientObjective objective;
  bool has_ranges;  // the objective's batches are those of the table
};

ManualTrainer::ManualTrainer(const Engine& engine, const std::shared_ptr<const Spec>& spec,
                             std::shared_ptr<Dataset> data, std::uint64_t seed, std::shared_ptr<const Model> start)
    : engine_(engine),
      data_(std::move(data)),
      seed_(seed),
      start_(std::move(start)),
      prepared_(spec, *data_, nullptr, engine.reporter()),
      weight_(total_weight(prepared_.frame)) {
  if (std::ranges::none_of(prepared_.model.factors, learns))
    throw Error("this model has nothing to learn, so it needs no trainer");
  if (const std::string scale = Methods(*spec, engine.registry()).learned_scale(); !scale.empty()) {
    throw Error(
        fmt::format("this model learns the scale of a prior ({}), and so has no useful mode to train towards; "
                    "fit it, or fix that scale",
                    scale));
  }
}

ManualTrainer::~ManualTrainer() = default;

std::unique_ptr<ManualTrainer::Learning> ManualTrainer::start_learning() {
  auto learning = std::make_unique<Learning>(prepared_, seed_, engine_.reporter());
  auto& [model, frame, trainer] = *learning;
  const Frame start = has_latents(model) ? guess_latents(model, frame, seed_, 0) : frame;
  trainer.start(start, has_latents(model));
  if (trainer.hidden())
    trainer.descend(start, Likelihood::seen, Methods(*model.spec, engine_.registry()).partial_step());
  if (start_) trainer.move_to(*start_);
  if (!smooth_ && !steps_) note_findings(model, trainer.findings(), engine_.reporter());
  return learning;
}

GradientObjective& ManualTrainer::smooth() {
  if (!smooth_) {
    std::unique_ptr<Learning> learning = start_learning();
    learning->trainer.learn_everything();
    training_view_ = std::make_unique<View>(data_, prepared_.frame, *learning);
    smooth_ = std::move(learning);
    std::ranges::copy(training_view_->objective.theta(), std::back_inserter(theta_));
  }
  if (theta_is_stale_) training_view_->objective.move(theta_, steps_->model);
  theta_is_stale_ = false;
  return training_view_->objective;
}

ManualTrainer::Learning& ManualTrainer::steps() {
  if (!steps_) steps_ = start_learning();
  if (steps_are_stale_) steps_->trainer.move_to(current());
  steps_are_stale_ = false;
  return *steps_;
}

Model ManualTrainer::current() {
  if (!smooth_ && !steps_) steps_ = start_learning();
  return steps_ && !steps_are_stale_ ? steps_->model : training_view_->objective.model_at(theta_);
}

void ManualTrainer::changed_theta() {
  steps_are_stale_ = true;
  ++stamp_;
}

void ManualTrainer::changed_steps() {
  theta_is_stale_ = true;
  ++stamp_;
}

std::span<const double> ManualTrainer::theta() {
  smooth();
  return theta_;
}

void ManualTrainer::set_theta(std::span<const double> theta) {
  smooth();
  check_theta(theta, theta_.size());
  std::ranges::copy(theta, theta_.begin());
  changed_theta();
}

void ManualTrainer::set_theta(std::size_t index, double value) {
  smooth();
  check_theta({&value, 1}, 1);
  theta_.at(index) = value;
  changed_theta();
}

Frame ManualTrainer::frame_of(Dataset& data) const {
  if (&data == data_.get()) return prepared_.frame;
  Frame frame = read_frame((smooth_ ? smooth_ : steps_)->model, data, {}, true, engine_.reporter());
  if (total_weight(frame) == 0) throw Error(fmt::format("{}: no row has any weight to train on", data.name()));
  return frame;
}

ManualTrainer::View& ManualTrainer::view_of(const std::shared_ptr<Dataset>& data) {
  constexpr std::size_t most_views = 4;
  if (data == data_) return *training_view_;
  const auto found = std::ranges::find_if(other_views_, [&](const auto& view) { return view->data == data; });
  if (found != other_views_.end()) {
    other_views_.splice(other_views_.begin(), other_views_, found);
  } else {
    other_views_.push_front(std::make_unique<View>(data, with_total_weight(frame_of(*data), weight_), *smooth_));
    if (other_views_.size() > most_views) other_views_.pop_back();
  }
  return *other_views_.front();
}

Evaluation ManualTrainer::evaluate(const Batch& rows, Order order) {
  smooth();
  View& view = view_of(rows.table());
  Evaluation out;
  if (!rows.range()) {
    view.objective.evaluate(theta_, order, 1, out);
  } else if (view.has_ranges) {
    view.objective.evaluate_batch(theta_, rows.range()->begin, rows.rows(), out);
  } else {
    // The batch is read as a table, and stands for all the rows of its own, as a range would.
    Frame frame = read_frame(smooth_->model, *rows.dataset(), {}, true, engine_.reporter());
    const double table_weight = rows.table() == data_ ? weight_ : total_weight(frame_of(*rows.table()));
    const double share = static_cast<double>(frame.rows) / static_cast<double>(rows.table()->rows());
    if (const double own = total_weight(frame); own > 0)
      frame = with_total_weight(std::move(frame), weight_ * own / (share * table_weight));
    View(rows.dataset(), std::move(frame), *smooth_).objective.evaluate(theta_, order, 1, out);
  }
  out.value /= weight_;
  for (double& slope : out.gradient) slope /= weight_;
  return out;
}

double ManualTrainer::objective(const Batch& rows) { return evaluate(rows, Order::value).value; }

Evaluation ManualTrainer::gradient(const Batch& rows) {
  Evaluation out = evaluate(rows, Order::gradient);
  if (out.value == infinity)
    throw Error(
        "the objective is infinite at this theta, so it has no gradient; take shorter steps, or leave out the "
        "rows that the model holds impossible");
  return out;
}

ManualTrainer::Expectation ManualTrainer::expect(const Batch& rows, double temperature) {
  if (!(temperature >= 1e-6 && temperature <= 1e6))
    throw Error(fmt::format("a temperature is from 1e-6 to 1e6, not {}", temperature));
  if (prepared_.model.spec->is_conditional())
    throw Error("a model that is trained conditionally has no steps of EM; follow its gradient");
  Learning& learning = steps();
  ++stamp_;
  learning.frame = frame_of(*rows.dataset());
  expected_rows_ = rows.dataset();
  learning.frame.temperature = temperature;
  const double loss = learning.trainer.expect(1);
  return {.objective = temperature * loss / total_weight(learning.frame), .owner = this, .stamp = stamp_};
}

void ManualTrainer::maximize(const Expectation& expectation) {
  if (expectation.owner != this || expectation.stamp != stamp_ || !expected_rows_)
    throw Error("this expectation is used up, out of date or another trainer's; call expect again");
  changed_steps();
  steps_->trainer.maximize(Methods(*prepared_.model.spec, engine_.registry()).partial_step());
}

void ManualTrainer::set(const NamedValues& values) {
  const ParameterChange change(current(), values);
  if (!steps_ || steps_are_stale_) {
    change.apply(smooth(), theta_);
    changed_theta();
  } else {
    changed_steps();
    change.apply(steps_->trainer, steps_->model, steps_->frame);
  }
}

Model ManualTrainer::fitted() {
  Model model = current();
  for (Factor& factor : model.factors) factor.statistics.clear();
  model.record.method = "a script";
  model.record.termination = Termination::stopped;
  model.record.parameters = (smooth_ ? smooth_ : steps_)->trainer.whole_job().parameters;
  order_latent_levels(model, prepared_.frame);
  complete_fit(model, prepared_.frame);
  return model;
}

}  // namespace gdm
