#include "train/row_loss.hpp"

#include <gdm/moments.hpp>
#include <numeric>

#include "infer/hidden_inputs.hpp"
#include "model/sequences.hpp"

namespace gdm {
namespace {

struct Pass {
  std::vector<std::unique_ptr<LossSums>> sums;
  double loss = 0;
  std::int64_t rows = 0;

  void merge(Pass& later) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i]->merge(*later.sums[i]);
    loss += later.loss;
    rows += later.rows;
  }
};

void scale(EvaluationPart part, double factor) {
  if (factor == 1) return;
  part.value *= factor;
  for (const std::span<double> terms : {part.gradient, part.curvature}) {
    for (double& term : terms) term *= factor;
  }
}

}  // namespace

RowLoss::RowLoss(const Model& model, const Frame& frame, Likelihood likelihood, std::uint64_t seed)
    : model_(model),
      frame_(frame),
      likelihood_(likelihood),
      seed_(seed),
      hides_inputs_(
          likelihood >= Likelihood::marginal &&
          hides_inputs(model, likelihood == Likelihood::conditional ? without(frame, {model.target}) : frame)) {}

const Frame& RowLoss::shuffled() {
  const auto shuffle = [&] {
    if (!model_.ties_rows()) return gather_rows(frame_, shuffled_order(frame_.rows, seed_));
    const std::vector<Range> sequences = sequences_of(frame_);
    std::vector<Range> order;
    for (const std::int64_t place : shuffled_order(std::ssize(sequences), seed_)) order.push_back(sequences[place]);
    return gather_sequences(model_, frame_, order);
  };
  std::call_once(shuffling_, [&] { isolated([&] { shuffled_ = shuffle(); }); });
  return shuffled_;
}

double RowLoss::run(const Model& model, const Frame& frame, std::span<const Part> parts, Order order, bool expected,
                    Selection rows) const {
  std::vector<Learner::MakeSums> makers;
  for (const Part& part : parts) makers.push_back(part.learner->sums_at(part.z, order, expected));
  const bool infers = likelihood_ >= Likelihood::marginal;
  const Question question{.goal = likelihood_ == Likelihood::seen ? Question::Goal::groups : Question::Goal::posterior,
                          .need = infers ? Need::absolute : Need::relative,
                          .weighted = true};
  const Range wanted = rows.batch.value_or(Range{.begin = 0, .end = frame.rows});
  const auto map = [&](Range range) {
    Pass pass;
    for (const Learner::MakeSums& make : makers) pass.sums.push_back(make());
    Inference inference(model, frame, question);
    const auto visit = [&] {
      if (infers) pass.loss -= weighted_sum(inference.log_density(), inference.weights(), inference.rows());
      for (std::size_t i = 0; i < parts.size() && (!infers || order > Order::value); ++i) {
        pass.sums[i]->first_row = inference.row(0);
        inference.feed(parts[i].learner->factor, [&](const Block& columns, Groups groups) {
          blaming(model.factors[parts[i].learner->factor].density().name(),
                  [&] { pass.sums[i]->add(columns, groups); });
        });
      }
    };
    for (std::int64_t block = range.begin * rows.every; block < range.end * rows.every; block += rows.every) {
      const std::int64_t first = std::max(wanted.begin - block * block_rows, std::int64_t{0});
      const std::int64_t end = std::min(wanted.end - block * block_rows, std::int64_t{block_rows});
      inference.run(block, static_cast<int>(first), static_cast<int>(end - first), visit);
      pass.rows += end - first;
      if (!model.ties_rows()) continue;
      const Range tied{.begin = frame.sequence_start(block * block_rows + first),
                       .end = frame.sequence_start(block * block_rows + end)};
      for (const auto& sums : pass.sums) sums->add_sequences(frame, tied);
    }
    return pass;
  };
  const Range blocks{.begin = wanted.begin / block_rows, .end = (blocks_for(wanted.end) + rows.every - 1) / rows.every};
  const auto numbers = std::transform_reduce(parts.begin(), parts.end(), std::int64_t{0}, std::plus(),
                                             [](const Part& part) { return std::ssize(part.z); });
  const Pass pass = reduce_blocks(blocks, map, std::mem_fn(&Pass::merge), Grain::for_results_of(numbers));
  const double factor = pass.rows > 0 ? static_cast<double>(frame.rows) / static_cast<double>(pass.rows) : 1;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (likelihood_ == Likelihood::conditional) scale(parts[i].out, 1 / factor);  // it holds the other half already
    pass.sums[i]->collect(parts[i].out);
    scale(parts[i].out, factor);
  }
  return factor * pass.loss;
}

double RowLoss::add(std::span<const Part> parts, Order order, bool expected, Selection rows) {
  if (hides_inputs_) rows = {};  // their rows are made anew each time, so none can be picked out
  const Frame& frame = rows.batch ? shuffled() : frame_;
  if (likelihood_ >= Likelihood::marginal) return add_marginal(parts, order, frame, rows);
  run(model_, frame, parts, order, expected, rows);
  return 0;
}

/// By Fisher's identity, the gradient of a marginal likelihood is that of the expected one at the same point.
double RowLoss::add_marginal(std::span<const Part> parts, Order order, const Frame& frame, Selection rows) {
  std::unique_ptr<Model> model;
  if (const std::scoped_lock lock(mutex_); !spare_models_.empty()) {
    model = std::move(spare_models_.back());
    spare_models_.pop_back();
  }
  if (!model) model = std::make_unique<Model>(model_);
  for (const Part& part : parts) {
    Factor& factor = model->factors[part.learner->factor];
    part.learner->commit(
        std::span(part.z).first(part.learner->space.z.size()), [](const PriorSpec&) { return 0.0; }, factor);
    bind(*model, factor);
  }
  const auto loss_of = [&](const Frame& shown, Order wanted) {
    if (!hides_inputs_) return run(*model, shown, parts, wanted, true, rows);
    const CompletedRows completed = complete_inputs(*model, shown);
    run(*model, completed.frame, parts, wanted, true, {});
    return -completed.log_likelihood;
  };
  double loss = 0;
  if (likelihood_ == Likelihood::conditional) {
    loss -= loss_of(without(frame, {model->target}), std::min(order, Order::gradient));
    for (const Part& part : parts) scale(part.out, -1);
  }
  loss += loss_of(frame, order);
  for (const Part& part : parts) part.out.value = 0;
  const std::scoped_lock lock(mutex_);
  spare_models_.push_back(std::move(model));
  return loss;
}

}  // namespace gdm
