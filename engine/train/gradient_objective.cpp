#include "train/gradient_objective.hpp"

#include <numeric>

namespace gdm {
namespace {

std::size_t curvature_size(const Learner& learner, Order order) {
  if (order < Order::diagonal) return 0;
  const std::vector<int> sides = learner.blocks(order);
  return std::transform_reduce(sides.begin(), sides.end(), std::size_t{0}, std::plus(),
                               [](std::size_t side) { return side * side; });
}

}  // namespace

double total_weight(const Frame& frame) {
  if (!frame.weights) return static_cast<double>(frame.rows);
  double total = 0;
  for (std::int64_t row = 0; row < frame.rows; ++row) total += frame.weight(row);
  return total;
}

GradientObjective::GradientObjective(const Model& model, const Frame& frame, std::vector<Learner*> learners,
                                     Question::Goal goal)
    : model_(model),
      frame_(frame),
      learners_(std::move(learners)),
      question_{.goal = goal, .need = Need::relative, .weighted = true},
      row_weight_(total_weight(frame) / static_cast<double>(std::max<std::int64_t>(frame.rows, 1))) {
  for (const Learner* learner : learners_) theta_.insert(theta_.end(), learner->theta.begin(), learner->theta.end());
}

Job GradientObjective::job() const {
  const std::vector<int> sides = blocks(Order::hessian);
  return {.rows = frame_.rows,
          .parameters = std::ssize(theta_),
          .largest_block = sides.empty() ? 0 : std::ranges::max(sides)};
}

std::vector<int> GradientObjective::blocks(Order order) const {
  std::vector<int> sides;
  for (const Learner* learner : learners_) std::ranges::copy(learner->blocks(order), std::back_inserter(sides));
  return sides;
}

void GradientObjective::evaluate(std::span<const double> theta, Order order, int every, Evaluation& out) {
  std::vector<std::size_t> curvature_sizes;
  for (Learner* learner : learners_) {
    learner->set(theta.first(learner->theta.size()));
    theta = theta.subspan(learner->theta.size());
    curvature_sizes.push_back(curvature_size(*learner, order));
  }

  using AllSums = std::vector<std::unique_ptr<LossSums>>;
  const auto map = [&](Range range) {
    AllSums sums;
    for (const Learner* learner : learners_) sums.push_back(learner->sums(order));
    Inference inference(model_, frame_, question_);
    for (std::int64_t block = range.begin; block < range.end; ++block) {
      inference.run(block * every, [&] {
        for (std::size_t i = 0; i < sums.size(); ++i) {
          inference.feed(learners_[i]->factor,
                         [&](const Block& columns, Groups groups) { sums[i]->add(columns, groups); });
        }
      });
    }
    return sums;
  };
  const std::int64_t sampled = (frame_.blocks() + every - 1) / every;
  const AllSums sums = reduce_blocks({.begin = 0, .end = sampled}, map, [](AllSums& earlier, AllSums& later) {
    for (std::size_t i = 0; i < earlier.size(); ++i) earlier[i]->merge(*later[i]);
  });

  out.value = 0;
  out.gradient.assign(order >= Order::gradient ? theta_.size() : 0, 0);
  out.curvature.assign(std::accumulate(curvature_sizes.begin(), curvature_sizes.end(), std::size_t{0}), 0);
  const double scale = static_cast<double>(frame_.blocks()) / static_cast<double>(sampled);
  std::span<double> gradient = out.gradient;
  std::span<double> curvature = out.curvature;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    double value = 0;
    const EvaluationPart part{.value = value,
                              .gradient = gradient.first(gradient.empty() ? 0 : learners_[i]->theta.size()),
                              .curvature = curvature.first(curvature_sizes[i])};
    sums[i]->collect(part);
    for (const std::span<double> terms : {std::span(&value, 1), part.gradient, part.curvature}) {
      for (double& term : terms) term *= scale;
    }
    learners_[i]->add_penalty(order, part);
    out.value += value;
    gradient = gradient.subspan(part.gradient.size());
    curvature = curvature.subspan(part.curvature.size());
  }
  if (!std::isfinite(std::accumulate(out.gradient.begin(), out.gradient.end(), out.value))) out.value = infinity;
}

void GradientObjective::settle() {
  auto next = theta_.begin();
  for (Learner* learner : learners_) {
    std::copy_n(next, learner->theta.size(), learner->theta.begin());
    next += std::ssize(learner->theta);
    learner->set(learner->theta);
  }
}

}  // namespace gdm
