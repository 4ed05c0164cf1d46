#include "study/metrics.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <boost/sort/spreadsort/float_sort.hpp>
#include <numeric>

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

}  // namespace

ClassMetrics class_metrics(const Frame& frame, const Column& actual, const ClassProbabilities& predicted) {
  ClassMetrics metrics;
  metrics.levels = actual.info.levels;
  const std::size_t levels = metrics.levels.size();
  if (levels <= ClassMetrics::most_confused_levels) metrics.confusion.resize(levels * levels);
  double total = 0;
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    const std::int32_t level = actual.code(row);
    const std::int32_t label = predicted.label->code(row);
    if (level < 0) continue;
    total += frame.weight(row);
    if (label == level) metrics.accuracy += frame.weight(row);
    if (label >= 0 && !metrics.confusion.empty()) metrics.confusion[level * levels + label] += frame.weight(row);
  }
  metrics.accuracy /= total;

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

}  // namespace gdm
