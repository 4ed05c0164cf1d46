#include "train/regression_learner.hpp"

#include <fmt/format.h>

#include <gdm/moments.hpp>
#include <gdm/panel_store.hpp>

#include "model/regression.hpp"
#include "train/frame_rows.hpp"

namespace gdm {
namespace {

/// Keeps the rows that have a response, or may have a hidden one, and that may be at this factor's level.
FrameRows::Filter rows_of(const Model& model, const Frame& frame, const Factor& factor) {
  const int child = factor.children[0];
  const bool needs_response = frame.columns[child]->missing > 0 && !model.variables[child].parent;
  if (!needs_response && factor.combinations.empty()) return {};
  const std::vector<int> levels = model.parent_levels(factor, factor.combination(0));
  return [&frame, &factor, child, needs_response, levels](std::int64_t block, std::span<bool> counts) {
    for (int row = 0; row < std::ssize(counts) && needs_response; ++row)
      counts[row] = !frame.columns[child]->blocks[block].missing(row);
    for (std::size_t p = 0; p < levels.size(); ++p) {
      const std::int32_t* codes = frame.columns[factor.parents[p]]->blocks[block].codes;
      for (int row = 0; row < std::ssize(counts); ++row)
        counts[row] = counts[row] && (codes[row] < 0 || codes[row] == levels[p]);
    }
  };
}

struct LevelsSeen final : Accumulator {
  explicit LevelsSeen(int levels) : seen(levels - unseen_code) {}
  void add(const Block& block, const Group& rows) override {
    for (int i = 0; i < rows.size; ++i) seen[block.columns[0].codes[rows.row(i)] - unseen_code] = 1;
  }
  void merge(Accumulator& later) override {
    std::ranges::transform(seen, static_cast<LevelsSeen&>(later).seen, seen.begin(), std::bit_or());
  }
  std::vector<int> seen;
};

}  // namespace

class RegressionLearner::Sums final : public LossSums {
 public:
  Sums(const RegressionLearner& learner, Order order)
      : learner_(learner),
        link_(learner.spec_.link.as<CurvedLink>()),
        tape_(learner.predictor_->tape(order)),
        firsts_(order >= Order::gradient ? learner.width_ : 0),
        seconds_(order == Order::hessian    ? triangle_size(learner.width_)
                 : order == Order::diagonal ? learner.width_
                                            : 0),
        store_(4 + learner.width_ + firsts_ + seconds_),
        outputs_(store_.panel().from(4)),
        derivatives_{.order = order,
                     .value = store_.panel()[0],
                     .first = outputs_.from(learner.width_),
                     .second = outputs_.from(learner.width_ + firsts_)} {}

  void add(const Block& block, Groups groups) override {
    if (groups.empty()) return;
    const int rows = block.rows;
    double* __restrict weights = store_.panel()[1];
    std::fill_n(weights, rows, 0.0);
    for (const Group& group : groups) {
      if (group.rows == nullptr && group.weights == nullptr) {
        std::fill_n(weights, rows, 1.0);
      } else {
        for (int i = 0; i < group.size; ++i) weights[group.row(i)] += group.weight(group.row(i));
      }
    }
    const Cells& response = block.columns[0];
    for (int row = 0; row < rows && !response.complete; ++row) weights[row] = response.missing(row) ? 0 : weights[row];

    tape_->forward({.rows = rows, .columns = block.columns.subspan(1)}, outputs_);
    const Panel bend = store_.panel().from(2);
    if (link_ != nullptr) link_->apply(rows, outputs_[0], bend[0], bend[1]);
    learner_.response_.differentiate(response, rows, outputs_, learner_.width_, derivatives_);
    loss_ -= weighted_sum(derivatives_.value, weights, rows);
    if (firsts_ == 0) return;
    if (link_ != nullptr) chain(rows, bend[0], bend[1]);
    for (std::ptrdiff_t c = 0; c < firsts_ + seconds_; ++c) {
      double* __restrict column = derivatives_.first[c];
      for (int row = 0; row < rows; ++row) column[row] = weights[row] > 0 ? -weights[row] * column[row] : 0;
      std::fill(column + rows, column + block_rows, 0.0);
    }
    tape_->backward(derivatives_.first, derivatives_.second);
  }

  void merge(LossSums& later) override {
    auto& other = static_cast<Sums&>(later);
    loss_ += other.loss_;
    tape_->merge(*other.tape_);
  }

  void collect(EvaluationPart out) override {
    out.value += loss_;
    if (firsts_ > 0) tape_->collect(out.gradient, out.curvature);
  }

 private:
  /// From derivatives by the coordinate to derivatives by the predictor's output.
  void chain(int rows, const double* slope, const double* curve) {
    double* first = derivatives_.first[0];
    double* second = derivatives_.second[0];
    for (int row = 0; row < rows && seconds_ > 0; ++row)
      second[row] = second[row] * slope[row] * slope[row] + first[row] * curve[row];
    for (int row = 0; row < rows; ++row) first[row] *= slope[row];
  }

  const RegressionLearner& learner_;
  const CurvedLink* link_;
  std::unique_ptr<Tape> tape_;
  std::ptrdiff_t firsts_;
  std::ptrdiff_t seconds_;
  PanelStore store_;  // values, weights, the link's two derivatives, outputs, first and second derivatives
  Panel outputs_;
  Derivatives derivatives_;
  double loss_ = 0;
};

RegressionLearner::RegressionLearner(const Model& model, const Frame& frame, int index, bool separated,
                                     std::set<Finding>& findings)
    : Learner(index),
      spec_(*model.factors[index].line->regression),
      response_(*model.factors[index].density().as<Response>()),
      width_(static_cast<int>(model.factors[index].values[spec_.parameter].size)),
      separated_(separated) {
  const Factor& source = model.factors[index];
  const Variable& response = model.variables[source.children[0]];
  const FrameRows::Filter filter = rows_of(model, frame, source);
  const std::vector<int> seen = FrameRows(frame, source.children, filter).reduce<LevelsSeen>(1, response.levels()).seen;
  for (int level = 0; level < response.levels() && response.origin != Variable::Origin::latent; ++level) {
    if (seen[level - unseen_code] == 0 && frame.rows > 0) absent_levels_.push_back(response.info.levels[level]);
  }

  PredictorLayout layout = predictor_layout(model, source);
  layout.separated = separated_ = separated || !absent_levels_.empty();
  const auto* training = spec_.predictor.plugin.as<Training>();
  if (training == nullptr)
    model.spec->fail(spec_.predictor.syntax->head,
                     "a predictor that does not learn from gradients is not supported yet");
  predictor_ = pointing_at(model.spec->program.source, spec_.predictor, [&] {
    return training->prepare(layout, FrameRows(frame, source.inputs, filter), findings);
  });
  theta.resize(weights().size());
  if (response.levels() < 2 ||
      (!theta.empty() && source.parents.empty() && response.levels() - std::ssize(absent_levels_) < 2)) {
    model.spec->fail(response.span, fmt::format("'{}' has only one level in the training rows", response.info.name),
                     "a classifier needs rows of at least two levels");
  }
}

void RegressionLearner::set(std::span<const double> at) {
  at_.assign(at.begin(), at.end());
  predictor_->set(at);
}

std::unique_ptr<LossSums> RegressionLearner::sums(Order order) const { return std::make_unique<Sums>(*this, order); }

bool RegressionLearner::may_diverge() const {
  return !separated_ && std::ranges::any_of(weights(), [&](const Weight& weight) {
    return weight.spread > 0 && spec_.priors[weight.parameter].density == nullptr;
  });
}

void RegressionLearner::add_penalty(Order order, EvaluationPart out) const {
  std::size_t index = 0;
  std::size_t block_start = 0;
  for (const std::size_t side : blocks(order)) {
    for (std::size_t i = 0; i < side; ++i, ++index) {
      const Weight& weight = weights()[index];
      const PriorSpec& prior = spec_.priors[weight.parameter];
      double unit = weight.unit;
      Prior::Curve curve{};
      if (prior.density != nullptr) {
        const double x = at_[index] * unit;
        prior.density->log_prior(prior.parameters, {&x, 1}, {&curve, 1});
      } else if (weight.spread > 0 ? separated_ : !absent_levels_.empty()) {
        unit = (weight.spread > 0 ? weight.spread : 1) / repair_sd;
        const double z = at_[index] * unit;
        curve = {.value = -z * z / 2, .first = -z, .second = -1};
      }
      out.value -= curve.value;
      if (order >= Order::gradient) out.gradient[index] -= curve.first * unit;
      if (order >= Order::diagonal) out.curvature[block_start + i * side + i] -= curve.second * unit * unit;
    }
    block_start += side * side;
  }
}

}  // namespace gdm
