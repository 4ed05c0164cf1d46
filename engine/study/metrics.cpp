#include "study/metrics.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <boost/sort/spreadsort/float_sort.hpp>
#include <numeric>

#include "infer/number_answers.hpp"

namespace gdm {
namespace {

struct Ranked {
  double probability;
  double weight;  // negative for a row of another level
};

/// The chance that a row of the level gets a higher probability than a row of another; a tie counts half.
std::optional<double> area_under_curve(std::vector<Ranked> rows) {
  boost::sort::spreadsort::float_sort(
      rows.begin(), rows.end(),
      [](const Ranked& row, unsigned shift) { return std::bit_cast<std::int64_t>(row.probability) >> shift; },
      [](const Ranked& a, const Ranked& b) { return a.probability < b.probability; });
  double area = 0;
  double positives = 0;
  double negatives = 0;
  for (auto first = rows.begin(); first != rows.end();) {
    double tied_positives = 0;
    double tied_negatives = 0;
    for (const double tie = first->probability; first != rows.end() && first->probability == tie; ++first) {
      (first->weight > 0 ? tied_positives : tied_negatives) += std::abs(first->weight);
    }
    area += tied_positives * (negatives + tied_negatives / 2);
    positives += tied_positives;
    negatives += tied_negatives;
  }
  return positives > 0 && negatives > 0 ? std::optional(area / positives / negatives) : std::nullopt;
}

ClassMetrics class_metrics(const Frame& frame, const Column& actual, const ClassProbabilities& predicted,
                           const Decision& decision) {
  ClassMetrics metrics;
  metrics.levels = actual.info.levels;
  const std::size_t levels = metrics.levels.size();
  if (levels <= ClassMetrics::most_confused_levels) metrics.confusion.resize(levels * levels);
  const Costs costs(actual.info, decision.costs);
  double total = 0;
  double decided = 0;
  double right = 0;
  double cost = 0;
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    const std::int32_t level = actual.code(row);
    const std::int32_t label = predicted.label->code(row);
    if (level < 0) continue;
    total += frame.weight(row);
    if (label < 0) continue;
    decided += frame.weight(row);
    if (label == level) right += frame.weight(row);
    cost += frame.weight(row) * costs(level, label);
    if (!metrics.confusion.empty()) metrics.confusion[level * levels + label] += frame.weight(row);
  }
  if (!decision.abstain || decided > 0) metrics.accuracy = right / (decision.abstain ? decided : total);
  if (decision.any()) metrics.coverage = decided / total;
  if (decision.any() && decided > 0) metrics.mean_cost = cost / decided;

  std::vector<double> squared_errors(levels);
  std::vector<std::optional<double>> areas(levels);
  tbb::parallel_for(std::size_t{levels == 2 ? 1U : 0U}, levels, [&](std::size_t level) {
    std::vector<Ranked> ranked;
    ranked.reserve(frame.rows - actual.missing);
    double squares = 0;
    for (std::int64_t row = 0; row < frame.rows; ++row) {
      if (actual.code(row) < 0) continue;
      const double p = std::fmax(predicted.by_level[level]->number(row), 0);
      const bool is_level = std::cmp_equal(actual.code(row), level);
      squares += frame.weight(row) * std::pow(p - (is_level ? 1 : 0), 2);
      ranked.push_back({.probability = p, .weight = is_level ? frame.weight(row) : -frame.weight(row)});
    }
    squared_errors[level] = squares;
    areas[level] = area_under_curve(std::move(ranked));
  });
  metrics.brier = std::accumulate(squared_errors.begin(), squared_errors.end(), 0.0) / total;
  std::erase(areas, std::nullopt);
  for (const std::optional<double>& area : areas)
    metrics.auc = metrics.auc.value_or(0) + area.value_or(0) / static_cast<double>(areas.size());
  return metrics;
}

/// The weighted mean of `figure(row)` over the rows that have the target.
template <class Figure>
std::optional<double> mean_of(const Frame& frame, const Column& actual, const Figure& figure) {
  double sum = 0;
  double total = 0;
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    if (actual.is_missing(row) || frame.weight(row) == 0) continue;
    sum += frame.weight(row) * figure(row);
    total += frame.weight(row);
  }
  return total > 0 ? std::optional(sum / total) : std::nullopt;
}

}  // namespace

Metrics evaluate_rows(const Model& model, const Frame& frame, int target, const Decision& decision,
                      Reporter& reporter) {
  const ColumnPtr joint = score_rows(model, frame, reporter);
  const Column& actual = *frame.columns[target];
  Metrics metrics{.rows = frame.rows};
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    if (frame.weight(row) > 0) metrics.log_likelihood += frame.weight(row) * joint->number(row);
  }
  if (actual.missing > 0 && model.variables[target].origin != Variable::Origin::latent) {
    reporter.note(fmt::format("'{}' is not known in {}, which only the log-likelihood counts", actual.info.name,
                              counted(actual.missing, "row")));
  }
  if (actual.missing == frame.rows) return metrics;

  Reporter silent;
  const Frame blind = without(frame, {target});
  const bool is_class =
      actual.info.kind == Kind::category && model.factors[model.factors_of(target).at(0)].children.size() == 1;
  const ClassProbabilities predicted = is_class ? decide(model, blind, target, decision, silent) : ClassProbabilities();
  // p(y | x) can underflow where its logarithm, log p(x, y) - log p(x), is still exact.
  ColumnPtr marginal;
  metrics.log_loss = mean_of(frame, actual, [&](std::int64_t row) {
    const double p = is_class ? predicted.by_level[actual.code(row)]->number(row) : 0;
    if (p > 1e-200 || (is_class && !decision.prior.empty())) return 0 - std::log(std::fmax(p, 0));
    if (!marginal) marginal = score_rows(model, blind, silent);
    return joint->number(row) == -infinity ? infinity : marginal->number(row) - joint->number(row);
  });
  if (!metrics.log_loss) return metrics;
  if (is_class) metrics.classes = class_metrics(frame, actual, predicted, decision);
  if (actual.info.kind == Kind::counts) {
    const auto counts_of = [&](std::int64_t row) {
      const Cells cells = actual.blocks[row / block_rows].from(static_cast<int>(row % block_rows));
      return std::span(cells.numbers + cells.starts[0], cells.numbers + cells.starts[1]);
    };
    const auto words = mean_of(frame, actual, [&](std::int64_t row) {
      const auto counts = counts_of(row);
      return std::accumulate(counts.begin(), counts.end(), 0.0);
    });
    // Perplexity is of words in order, and a row's counts stand for n! / (x1! x2! ...) orders.
    const auto log_orders = mean_of(frame, actual, [&](std::int64_t row) {
      double total = 0;
      double repeats = 0;
      for (const double count : counts_of(row)) {
        total += count;
        repeats += std::lgamma(count + 1);
      }
      return std::lgamma(total + 1) - repeats;
    });
    if (words > 0) metrics.perplexity = std::exp((*metrics.log_loss + log_orders.value_or(0)) / words.value_or(1));
  }
  if (actual.info.kind != Kind::number) return metrics;
  const ColumnPtr mean = predict_number(model, blind, target, Detail::mean, silent).mean;
  const auto error = [&](std::int64_t row) {
    return mean->is_missing(row) ? infinity : std::abs(mean->number(row) - actual.number(row));
  };
  metrics.mae = mean_of(frame, actual, error);
  metrics.rmse =
      std::sqrt(mean_of(frame, actual, [&](std::int64_t row) { return std::pow(error(row), 2); }).value_or(0));
  return metrics;
}

}  // namespace gdm
