#include "train/chain_sums.hpp"

namespace gdm {
namespace {

Moves moves_of(const Value& pair_scores, int states) {
  std::vector<double> logs = pair_scores.numbers;
  logs.resize(logs.size() + states);
  return {states, std::move(logs)};
}

}  // namespace

ChainSums::ChainSums(const Factor& factor, const RegressionLearner::Piece& scores,
                     const RegressionLearner::Piece* pairs, std::span<const double> z, const Value& pair_scores,
                     Order order)
    : factor_(factor),
      scores_(scores),
      pairs_(pairs),
      pair_scores_(pair_scores),
      order_(order),
      states_(static_cast<int>(factor.layout.columns[0].levels.size())),
      tape_(scores.trainable->tape(z.subspan(scores.first, scores.count), order)),
      free_moves_(moves_of(pair_scores, states_)),
      seen_moves_(free_moves_),
      seen_counts_(pair_scores.size),
      store_(std::ptrdiff_t{3} * states_) {}

void ChainSums::for_runs(const Frame& frame, Range rows, const std::function<void(std::int64_t, int, Panel)>& visit) {
  for (std::int64_t first = rows.begin; first < rows.end;) {
    const auto offset = static_cast<int>(first % block_rows);
    const auto size = static_cast<int>(std::min<std::int64_t>(block_rows - offset, rows.end - first));
    cells_.clear();
    for (const int id : factor_.inputs) cells_.push_back(frame.columns[id]->blocks[first / block_rows].from(offset));
    tape_->forward({.rows = size, .columns = cells_}, store_.panel());
    visit(first, size, store_.panel());
    first += size;
  }
}

void ChainSums::add_sequences(const Frame& frame, Range rows) {
  const Column& labels = *frame.columns[factor_.children[0]];
  bool has_gaps = false;
  for (std::int64_t row = rows.begin; row < rows.end && labels.missing > 0; ++row)
    has_gaps = has_gaps || labels.is_missing(row);
  free_.reset(rows.end - rows.begin, states_);
  if (has_gaps) seen_.reset(rows.end - rows.begin, states_);
  for_runs(frame, rows, [&](std::int64_t first, int size, Panel scores) {
    free_.store(first - rows.begin, size, scores, nullptr);
    for (int row = 0; row < size; ++row) {
      const std::int32_t label = labels.code(first + row);
      if (!has_gaps) loss_ -= frame.weight(first + row) * scores[label][row];
      for (int k = 0; k < states_ && has_gaps && label >= 0; ++k)
        scores[k][row] = k == label ? scores[k][row] : -infinity;
    }
    if (has_gaps) seen_.store(first - rows.begin, size, scores, nullptr);
  });

  for (std::int64_t first = rows.begin, end = 0; first < rows.end; first = end) {
    end = frame.sequence_start(first + 1);
    const Range own{.begin = first - rows.begin, .end = end - rows.begin};
    const double weight = frame.weight(first);
    const auto add_paths = [&](Trellis& trellis, const Moves* moves, double sign) {
      trellis.filter(own, {.moves = &moves});
      for (std::int64_t row = own.begin; row < own.end; ++row) loss_ += sign * weight * trellis.log_steps[row];
      if (order_ > Order::value) trellis.smooth(own, {.moves = &moves}, weight);
    };
    add_paths(free_, &free_moves_, 1);
    has_gaps ? add_paths(seen_, &seen_moves_, -1) : add_labelled(frame, {.begin = first, .end = end}, weight);
  }
  if (order_ == Order::value) return;

  for_runs(frame, rows, [&](std::int64_t first, int size, Panel slopes) {
    std::array<double, block_rows> weights{};
    for (int row = 0; row < size; ++row) weights[row] = frame.weight(first + row);
    const Panel curves = slopes.from(states_);
    const Panel seen = curves.from(states_);
    free_.load(first - rows.begin, size, weights.data(), slopes);
    if (has_gaps) seen_.load(first - rows.begin, size, weights.data(), seen);
    for (int k = 0; k < states_; ++k) {
      for (int row = 0; row < size && order_ >= Order::diagonal; ++row)
        curves[k][row] = weights[row] > 0 ? slopes[k][row] * (1 - slopes[k][row] / weights[row]) : 0;
      for (int row = 0; row < size && has_gaps; ++row) slopes[k][row] -= seen[k][row];
      for (double* column : {slopes[k], curves[k]}) std::fill(column + size, column + block_rows, 0.0);
    }
    for (int row = 0; row < size && !has_gaps; ++row) slopes[labels.code(first + row)][row] -= weights[row];
    tape_->backward(slopes, curves);
  });
}

void ChainSums::add_labelled(const Frame& frame, Range sequence, double weight) {
  const Column& labels = *frame.columns[factor_.children[0]];
  for (std::int64_t row = sequence.begin + 1; row < sequence.end; ++row) {
    const std::size_t pair = static_cast<std::size_t>(labels.code(row - 1)) * states_ + labels.code(row);
    seen_counts_[pair] += weight;
    loss_ -= weight * pair_scores_.numbers[pair];
  }
}

void ChainSums::merge(LossSums& later) {
  const auto& other = static_cast<ChainSums&>(later);
  loss_ += other.loss_;
  tape_->merge(*other.tape_);
  const auto add = [](std::vector<double>& sums, const std::vector<double>& more) {
    std::ranges::transform(sums, more, sums.begin(), std::plus());
  };
  add(free_moves_.sums, other.free_moves_.sums);
  add(seen_moves_.sums, other.seen_moves_.sums);
  add(seen_counts_, other.seen_counts_);
}

/// The curvature of a pair's score is guessed as that of a Poisson count.
void ChainSums::collect(EvaluationPart out) {
  out.value += loss_;
  if (order_ == Order::value) return;
  std::vector<double> gradient(scores_.count);
  std::vector<double> curvature(order_ >= Order::diagonal ? curvature_size(scores_.trainable->blocks(order_)) : 0);
  tape_->collect(gradient, curvature);
  for (std::size_t i = 0; i < gradient.size(); ++i) out.gradient[scores_.first + i] += gradient[i];
  for (std::size_t i = 0; i < curvature.size(); ++i) out.curvature[scores_.curvature + i] += curvature[i];
  const std::vector<double> expected = free_moves_.counts();
  const std::vector<double> seen = seen_moves_.counts();
  for (std::size_t i = 0; pairs_ != nullptr && i < pairs_->count; ++i) {
    out.gradient[pairs_->first + i] += expected[i] - seen[i] - seen_counts_[i];
    if (order_ >= Order::diagonal) out.curvature[pairs_->curvature + i] += expected[i] / 2;
  }
}

}  // namespace gdm
