#pragma once

// Asks the first level of a distribution about one number.

#include <functional>
#include <gdm/density.hpp>

namespace gdm::test {

struct OneRow {
  double x = missing_number;
  Cells cells{.numbers = &x, .complete = !std::isnan(x)};
  Block block{.rows = 1, .columns = {&cells, 1}};
  Group group{.size = 1};
  Groups groups{&group, 1};
};

inline double log_density(const Distribution& distribution, double x) {
  const OneRow row{.x = x};
  double score = 0;
  distribution.score(row.block, row.groups, {.data = &score}, Need::absolute);
  return score;
}

inline double probability(const Distribution& distribution, double lower, double upper) {
  const OneRow row;
  double result = missing_number;
  distribution.probability(row.block, 0, row.groups, &lower, &upper, {.data = &result});
  return result;
}

inline std::pair<double, double> moments(const Distribution& distribution) {
  const OneRow row;
  std::pair result(missing_number, missing_number);
  distribution.moments(row.block, 0, row.groups, {.data = &result.first}, {.data = &result.second});
  return result;
}

inline std::vector<double> draws(const Distribution& distribution, int size, int seed = 1) {
  const OneRow row;
  CellWriter writer{.numbers = {missing_number}};
  std::vector<double> result;
  for (int i = 0; i < size; ++i) {
    Random random(seed, i);
    distribution.sample(row.block, row.groups, {&random, 1}, {&writer, 1});
    result.push_back(writer.numbers[0]);
  }
  return result;
}

/// A distribution with nothing but a score.
struct ScoreOnly final : Distribution {
  explicit ScoreOnly(std::function<double(double)> function) : formula(std::move(function)) {}

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i)
        scores[group.slot][group.row(i)] += formula(block.columns[0].numbers[group.row(i)]);
    }
  }

  std::function<double(double)> formula;
};

}  // namespace gdm::test
