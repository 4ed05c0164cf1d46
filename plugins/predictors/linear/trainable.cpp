#include "trainable.hpp"

#include <gdm/kernels.hpp>
#include <unordered_map>

#include "gram.hpp"
#include "whitening.hpp"

namespace gdm::plugins {

using Use = Survey::Use;

class LinearTrainable::LinearTape final : public Tape {
 public:
  LinearTape(const LinearTrainable& owner, std::span<const double> theta, Order order)
      : owner_(owner),
        design_(owner.survey_.design),
        order_(order),
        weights_(owner.training_weights(theta)),
        gradient_(order >= Order::gradient ? owner.survey_.weights.size() : 0) {
    if (order < Order::diagonal) return;
    const int learned = owner.outputs_ - owner.first_output_;
    grams_.assign(order == Order::hessian ? triangle_size(learned) : 1, Gram(design_, owner.gram_width(order)));
  }

  void forward(const Block& inputs, Panel outputs) override {
    inputs_ = inputs;
    memory().loaded_by = nullptr;
    block().multiply(design_, weights_.data(), owner_.outputs_, outputs);
  }

  void features(Panel out) override {
    std::vector<int> columns;
    for (int k = owner_.first_output_; k < owner_.outputs_; ++k) {
      columns.assign(design_.features, -1);
      for (int i = 0; i < std::ssize(owner_.places_); ++i) {
        if (owner_.places_[i].output == k) columns[owner_.places_[i].feature] = i;
      }
      block().expand(design_, columns, out);
    }
    for (int i = 0; i < std::ssize(owner_.places_); ++i)
      Eigen::Map<Eigen::ArrayXd>(out[i], inputs_.rows) *= owner_.meanings_[i].unit;
  }

  void backward(Panel first, Panel second) override {
    DesignBlock& rows = block();
    const int outputs = owner_.outputs_;
    const int skipped = owner_.first_output_;
    add_dots(rows.dense(), design_.dense, first.from(skipped), outputs - skipped, rows.rows, gradient_.data() + skipped,
             outputs);
    for_output_groups(skipped, design_.features > design_.dense ? outputs : 0, [&]<int Size>(int start) {
      using Group = Eigen::Array<double, Size, 1>;
      for (int row = 0; row < rows.rows; ++row) {
        const Group slopes = Group::NullaryExpr([&](Eigen::Index k) { return first[start + k][row]; });
        for (const auto& [feature, value] : rows.sparse(row))
          Group::Map(&gradient_[static_cast<std::ptrdiff_t>(feature) * outputs + start]) += value * slopes;
      }
    });
    if (!grams_.empty()) add_curvature(second);
  }

  void merge(Tape& later) override {
    const auto& other = static_cast<LinearTape&>(later);
    std::ranges::transform(gradient_, other.gradient_, gradient_.begin(), std::plus());
    for (std::size_t g = 0; g < grams_.size(); ++g) grams_[g].merge(other.grams_[g]);
  }

  void collect(std::span<double> gradient, std::span<double> curvature) override {
    const std::vector<Place>& places = owner_.places_;
    const std::vector<Weight>& meanings = owner_.meanings_;
    for (std::size_t i = 0; i < places.size(); ++i) {
      gradient[i] = meanings[i].unit *
                    gradient_[static_cast<std::size_t>(places[i].feature) * owner_.outputs_ + places[i].output];
    }
    if (grams_.empty()) return;
    std::size_t start = 0;
    for (const std::size_t side : owner_.blocks(order_)) {
      for (std::size_t i = 0; i < side; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
          const Place a = places[start + i];
          const Place b = places[start + j];
          curvature[i * side + j] = curvature[j * side + i] =
              meanings[start + i].unit * gram(a.output, b.output)(a.feature, b.feature) * meanings[start + j].unit;
        }
      }
      start += side;
      curvature = curvature.subspan(side * side);
    }
  }

 private:
  /// A thread's tapes share their memory, so one that another has interrupted loads its block again.
  struct Memory {
    DesignBlock block;
    const LinearTape* loaded_by = nullptr;
  };
  static Memory& memory() {
    thread_local Memory shared;
    return shared;
  }
  DesignBlock& block() {
    Memory& shared = memory();
    if (std::exchange(shared.loaded_by, this) != this) shared.block.load(design_, inputs_);
    return shared.block;
  }

  /// The approximation gives every output the block of their mean curvature. That costs one product instead of one
  /// for each output, and keeps steps out of the flat direction in which all outputs move together.
  void add_curvature(Panel second) {
    thread_local PanelStore store;
    const Panel scratch = store.reserve(design_.dense);
    const int outputs = owner_.outputs_;
    if (order_ != Order::hessian) {
      Eigen::Map<Eigen::MatrixXd> diagonal(second.data, second.stride, outputs);
      diagonal.col(0) = diagonal.rowwise().mean().eval();
      grams_[0].add(block(), second[0], scratch);
      return;
    }
    for (int k = owner_.first_output_; k < outputs; ++k) {
      for (int l = owner_.first_output_; l <= k; ++l) gram(k, l).add(block(), second[triangle_index(k, l)], scratch);
    }
  }

  Gram& gram(int k, int l) {
    const int skipped = owner_.first_output_;
    return grams_[order_ == Order::hessian ? triangle_index(k - skipped, l - skipped) : 0];
  }

  const LinearTrainable& owner_;
  const Design& design_;
  Order order_;
  Block inputs_;
  std::vector<double> weights_;
  std::vector<double> gradient_;
  std::vector<Gram> grams_;
};

LinearTrainable::LinearTrainable(const PredictorLayout& layout, Survey survey)
    : inputs_(layout.inputs),
      survey_(std::move(survey)),
      outputs_(static_cast<int>(layout.outputs.size())),
      has_prior_(layout.settings[weights_parameter].has_prior),
      moves_intercept_(layout.intercept == PredictorLayout::Intercept::movable) {
  // Relative outputs need a baseline, except for what a prior pins down.
  const Setting& intercept = layout.settings[intercept_parameter];
  const bool weights_pinned = has_prior_ || layout.separated;
  const bool intercept_pinned = intercept.has_prior || survey_.features[0].use != Use::learned;
  first_output_ = layout.relative && !weights_pinned && !intercept.has_prior ? 1 : 0;
  floating_intercepts_ = layout.relative && weights_pinned && !intercept_pinned;
  for (int k = first_output_; k < outputs_; ++k) {
    for (int f = 0; f < survey_.design.features; ++f) {
      const Survey::FeatureInfo& feature = survey_.features[f];
      if (feature.use != Use::learned || (layout.relative && k == 0 && !(weights_pinned || f == 0))) continue;
      places_.push_back({.feature = f, .output = k});
      meanings_.push_back({.parameter = f == 0 ? intercept_parameter : weights_parameter,
                           .input = feature.input,
                           .output = k,
                           .origin = f == 0 && !layout.start.empty() ? layout.start[k] : 0,
                           .unit = layout.scale / feature.scale,
                           .spread = layout.scale * feature.sd / feature.scale,
                           .reach = layout.scale * feature.largest / feature.scale});
    }
  }
}

int LinearTrainable::gram_width(Order order) const {
  constexpr int widest_approximation = 512;
  const Design& design = survey_.design;
  return order == Order::hessian || design.features - design.dense <= widest_approximation ? design.features
                                                                                           : design.dense;
}

std::vector<int> LinearTrainable::blocks(Order order) const {
  const int width = gram_width(order);
  std::vector<int> sides;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const bool joins = i > 0 && (order == Order::hessian ||
                                 (places_[i].output == places_[i - 1].output && places_[i].feature < width));
    joins ? void(++sides.back()) : sides.push_back(1);
  }
  return sides;
}

std::vector<double> LinearTrainable::training_weights(std::span<const double> theta) const {
  std::vector<double> weights = survey_.weights;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    weights[static_cast<std::size_t>(places_[i].feature) * outputs_ + places_[i].output] =
        meanings_[i].origin + theta[i] * meanings_[i].unit;
  }
  return weights;
}

std::vector<double> LinearTrainable::plain_weights(std::span<const double> theta) const {
  std::vector<double> weights = training_weights(theta);
  from_basis(survey_.design, outputs_, weights);
  return weights;
}

std::unique_ptr<Tape> LinearTrainable::tape(std::span<const double> theta, Order order) const {
  return std::make_unique<LinearTape>(*this, theta, order);
}

std::vector<double> LinearTrainable::dropped_intercepts(std::span<const double> theta) const {
  const std::vector<double> weights = plain_weights(theta);
  std::vector<double> dropped;
  for (int k = 0; k < outputs_ && moves_intercept_; ++k)
    dropped.push_back(intercept_at_zero(survey_.design, weights, outputs_, k));
  return dropped;
}

std::vector<double> LinearTrainable::theta_for(const std::vector<Term>& terms) const {
  const std::vector<std::string> names = survey_.design.names(inputs_);
  std::unordered_map<std::string_view, std::size_t> features;
  for (std::size_t f = 1; f < names.size(); ++f) features.emplace(names[f], f);
  std::vector<double> weights = survey_.weights;
  for (const Term& term : terms) {
    const auto found = features.find(term.name);
    if (term.output >= outputs_ || (term.parameter == weights_parameter && found == features.end())) continue;
    const std::size_t feature = term.parameter == weights_parameter ? found->second : 0;
    if (survey_.features[feature].use == Use::learned) weights[feature * outputs_ + term.output] = term.estimate;
  }
  for (int k = 0; k < outputs_; ++k) weights[k] += weights[k] - intercept_at_zero(survey_.design, weights, outputs_, k);
  to_basis(survey_.design, outputs_, weights);
  std::vector<double> theta;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const std::size_t first = static_cast<std::size_t>(places_[i].feature) * outputs_;
    const double baseline = first_output_ > 0 ? weights[first] : 0;
    theta.push_back((weights[first + places_[i].output] - baseline - meanings_[i].origin) / meanings_[i].unit);
  }
  return theta;
}

/// A level that training never saw takes the prior, or else the mean effect of the training rows.
void LinearTrainable::give_unseen_levels_their_weights(std::vector<double>& weights,
                                                       const Completion& completion) const {
  for (const Design::Input& input : survey_.design.inputs) {
    for (int k = 0; k < outputs_ && input.kind == Kind::category; ++k) {
      double sum = 0;
      double total = 0;
      bool any_learned = false;
      for (std::size_t f = input.first; f < static_cast<std::size_t>(input.first) + input.size; ++f) {
        sum += survey_.features[f].total * weights[f * outputs_ + k];
        total += survey_.features[f].total;
        any_learned = any_learned || survey_.features[f].use == Use::learned;
      }
      for (std::size_t f = input.first; f < static_cast<std::size_t>(input.first) + input.size; ++f) {
        if (survey_.features[f].use != Use::unseen) continue;
        weights[f * outputs_ + k] = has_prior_ && any_learned ? completion.unseen(weights_parameter)
                                    : total > 0               ? sum / total
                                                              : 0;
      }
    }
  }
}

State LinearTrainable::state(std::span<const double> theta, const Completion& completion) const {
  State state;
  std::vector<double>& weights = state["weights"] = plain_weights(theta);
  give_unseen_levels_their_weights(weights, completion);
  for (int k = 0; k < outputs_ && moves_intercept_; ++k)
    weights[k] -= intercept_at_zero(survey_.design, weights, outputs_, k);
  std::ranges::transform(completion.extra_intercepts, weights, weights.begin(), std::plus());
  double mean_intercept = 0;
  for (int k = 0; k < outputs_ && floating_intercepts_; ++k)
    mean_intercept += intercept_at_zero(survey_.design, weights, outputs_, k) / outputs_;
  for (int k = 0; k < outputs_; ++k) weights[k] -= mean_intercept;

  for (const char* name : {"centres", "means", "gaps"}) state[name];
  for (const Design::Input& input : survey_.design.inputs) {
    state["centres"].push_back(input.centre);
    state["means"].push_back(input.mean);
    state["gaps"].push_back(input.gaps ? 1 : 0);
  }
  for (const Survey::FeatureInfo& feature : survey_.features)
    state["shown"].push_back(feature.use <= Use::fixed ? 1 : 0);
  const bool any_fixed = std::ranges::count(survey_.features, Use::fixed, &Survey::FeatureInfo::use) > 0;
  state["first_shown_output"] = {any_fixed ? 0 : static_cast<double>(first_output_)};
  return state;
}

}  // namespace gdm::plugins
