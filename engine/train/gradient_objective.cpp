#include "train/gradient_objective.hpp"

#include <numeric>

namespace gdm {

GradientObjective::GradientObjective(const Model& model, const Frame& frame, std::vector<Learner*> learners,
                                     ObjectiveOptions options)
    : model_(model),
      rows_(frame.rows),
      learners_(std::move(learners)),
      options_(options),
      loss_(model, frame, options.likelihood, options.seed),
      row_weight_(total_weight(frame) / static_cast<double>(std::max<std::int64_t>(frame.rows, 1))) {
  for (const Learner* learner : learners_) layers_.emplace_back(model, *learner, options.stage);
  if (std::ranges::any_of(layers_, &PriorLayer::has_hierarchy)) centre_hierarchies();
  for (const PriorLayer& layer : layers_) std::ranges::copy(layer.start(), std::back_inserter(theta_));
}

void GradientObjective::centre_hierarchies() {
  std::vector<Evaluation> results(learners_.size());
  std::vector<RowLoss::Part> parts;
  for (std::size_t i = 0; i < learners_.size(); ++i) {
    Evaluation& result = results[i];
    result.gradient.resize(learners_[i]->space.z.size());
    result.curvature.resize(curvature_size(learners_[i]->blocks(Order::diagonal)));
    parts.push_back({learners_[i],
                     learners_[i]->space.z,
                     {.value = result.value, .gradient = result.gradient, .curvature = result.curvature}});
  }
  loss_.add(parts, Order::diagonal, true, {});
  for (std::size_t i = 0; i < learners_.size(); ++i) {
    std::vector<double> diagonal;
    for (const std::size_t place : diagonal_places(learners_[i]->blocks(Order::diagonal)))
      diagonal.push_back(results[i].curvature[place]);
    layers_[i].centre(results[i].gradient, diagonal);
  }
}

bool GradientObjective::has_hessian() const {
  return options_.likelihood < Likelihood::marginal && std::ranges::all_of(layers_, &PriorLayer::has_hessian);
}

Job GradientObjective::job() const {
  const std::vector<int> sides = blocks(Order::hessian);
  return {.rows = rows_,
          .parameters = std::ssize(theta_),
          .largest_block = sides.empty() ? 0 : std::ranges::max(sides),
          .cheap_hessian = has_hessian(),
          .kinked = !kinks().empty(),
          .rugged = !std::ranges::all_of(learners_, &Learner::is_linear),
          .seed = options_.seed};
}

std::vector<int> GradientObjective::blocks(Order order) const {
  if (order == Order::hessian && !has_hessian()) return {static_cast<int>(theta_.size())};
  std::vector<int> sides;
  for (const PriorLayer& layer : layers_) std::ranges::copy(layer.blocks(order), std::back_inserter(sides));
  return sides;
}

std::vector<Kink> GradientObjective::kinks() const {
  std::vector<Kink> all;
  if (std::ranges::all_of(layers_, [](const PriorLayer& layer) { return layer.kinks().empty(); })) return all;
  for (const PriorLayer& layer : layers_) {
    all.insert(all.end(), layer.kinks().begin(), layer.kinks().end());
    all.resize(all.size() + layer.size() - layer.kinks().size());
  }
  return all;
}

void GradientObjective::evaluate(std::span<const double> theta, Order order, int every, Evaluation& out) {
  if (order == Order::hessian && !has_hessian()) return add_hessian_by_differences(theta, every, out);
  evaluate(theta, order, {.every = every}, out);
}

void GradientObjective::evaluate_batch(std::span<const double> theta, std::int64_t first, std::int64_t count,
                                       Evaluation& out) {
  evaluate(theta, Order::gradient, {.batch = Range{.begin = first, .end = std::min(first + count, rows_)}}, out);
}

Evaluation GradientObjective::examine(std::vector<Residuals>& residuals) {
  Evaluation out;
  has_hessian() ? evaluate(theta_, Order::hessian, {}, out, &residuals) : evaluate(theta_, Order::hessian, 1, out);
  return out;
}

void GradientObjective::evaluate(std::span<const double> theta, Order order, Selection rows, Evaluation& out,
                                 std::vector<Residuals>* residuals) {
  std::vector<std::size_t> curvature_sizes;
  for (const PriorLayer& layer : layers_)
    curvature_sizes.push_back(order >= Order::diagonal ? curvature_size(layer.blocks(order)) : 0);
  out.gradient.assign(order >= Order::gradient ? theta_.size() : 0, 0);
  out.curvature.assign(std::reduce(curvature_sizes.begin(), curvature_sizes.end()), 0);

  std::vector<double> values(layers_.size());
  std::vector<RowLoss::Part> parts;
  for (std::size_t i = 0, first = 0, cell = 0; i < layers_.size();
       first += layers_[i].size(), cell += curvature_sizes[i++]) {
    parts.push_back({learners_[i],
                     layers_[i].z_of(theta.subspan(first, layers_[i].size())),
                     {.value = values[i],
                      .gradient = out.gradient.empty() ? std::span<double>()
                                                       : std::span(out.gradient).subspan(first, layers_[i].size()),
                      .curvature = std::span(out.curvature).subspan(cell, curvature_sizes[i]),
                      .residuals = residuals}});
  }
  try {
    out.value = loss_.add(parts, order, options_.expected, rows);
    for (std::size_t i = 0, first = 0; i < layers_.size(); first += layers_[i++].size()) {
      learners_[i]->add_penalty(parts[i].z, order, parts[i].out);
      layers_[i].finish(theta.subspan(first, layers_[i].size()), parts[i].z, order, parts[i].out);
      out.value += values[i];
    }
  } catch (const std::runtime_error&) {
    if (std::ranges::equal(theta, theta_)) throw;
    out.value = infinity;  // a density refuses these values, or overflows at them
    return;
  }
  if (!std::isfinite(std::accumulate(out.gradient.begin(), out.gradient.end(), out.value))) out.value = infinity;
}

/// Each step is about a thousandth of the sd that the approximate curvature gives. Kinks add nothing.
void GradientObjective::add_hessian_by_differences(std::span<const double> theta, int every, Evaluation& out) {
  evaluate(theta, Order::diagonal, {.every = every}, out);
  const std::vector<double> approximate =
      std::exchange(out.curvature, std::vector<double>(theta.size() * theta.size()));
  const std::vector<std::size_t> diagonal = diagonal_places(blocks(Order::diagonal));
  const std::vector<Kink> corners = kinks();
  const std::size_t size = theta.size();
  in_parallel(static_cast<int>(size), [&](std::size_t i) {
    const double step = 1e-3 / std::sqrt(std::fmax(std::abs(approximate[diagonal[i]]), 1));
    std::vector<double> moved(theta.begin(), theta.end());
    Evaluation there;
    for (const double side : {-1.0, 1.0}) {
      moved[i] = theta[i] + side * step;
      evaluate(moved, Order::gradient, {.every = every}, there);
      if (!corners.empty() && moved[i] != corners[i].at)
        there.gradient[i] -= std::copysign(corners[i].slope, moved[i] - corners[i].at);
      for (std::size_t j = 0; j < size; ++j) out.curvature[i * size + j] += side * there.gradient[j] / (2 * step);
    }
  });
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j)
      out.curvature[i * size + j] = out.curvature[j * size + i] =
          std::midpoint(out.curvature[i * size + j], out.curvature[j * size + i]);
  }
}

double GradientObjective::row_loss(std::span<const double> theta) {
  std::vector<double> values(layers_.size());
  std::vector<RowLoss::Part> parts;
  for (std::size_t i = 0; i < layers_.size(); theta = theta.subspan(layers_[i++].size()))
    parts.push_back({learners_[i],
                     layers_[i].z_of(theta.first(layers_[i].size())),
                     {.value = values[i], .gradient = {}, .curvature = {}}});
  const double value = loss_.add(parts, Order::value, false, {});
  return std::accumulate(values.begin(), values.end(), value);
}

void GradientObjective::commit(std::span<const double> theta, Random* random, Model& into) const {
  for (std::size_t i = 0; i < layers_.size(); theta = theta.subspan(layers_[i++].size()))
    layers_[i].commit(layers_[i].z_of(theta.first(layers_[i].size())), random, into.factors[learners_[i]->factor]);
}

Model GradientObjective::model_at(std::span<const double> theta) const {
  Model copy = model_;
  commit(theta, nullptr, copy);
  for (const Learner* learner : learners_) bind(copy, copy.factors[learner->factor]);
  return copy;
}

void GradientObjective::move(std::span<double> theta, const Model& other, const TermEdit& edit) {
  for (std::size_t i = 0; i < layers_.size(); theta = theta.subspan(layers_[i++].size())) {
    Learner& learner = *learners_[i];
    std::vector<double> z = layers_[i].z_of(theta.first(layers_[i].size()));
    const std::vector<double> own = learner.space.z;
    std::copy_n(z.begin(), own.size(), learner.space.z.begin());
    learner.move_to_edited(other.factors[learner.factor], edit);
    std::ranges::copy(std::exchange(learner.space.z, own), z.begin());
    std::ranges::copy(layers_[i].theta_of(std::move(z)), theta.begin());
  }
}

void GradientObjective::settle() {
  std::span<const double> theta = theta_;
  for (std::size_t i = 0; i < layers_.size(); theta = theta.subspan(layers_[i++].size()))
    std::copy_n(layers_[i].z_of(theta.first(layers_[i].size())).begin(), learners_[i]->space.z.size(),
                learners_[i]->space.z.begin());
}

}  // namespace gdm
