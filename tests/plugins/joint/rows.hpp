#pragma once

// Calls a density directly, on rows that are written as plain numbers.

#include "kit/probe.hpp"
#include "support/workspace.hpp"

namespace gdm::test {

using kit::MadeBlock;
using kit::Row;
using kit::RowList;

inline std::vector<double> scores_of(const Layout& layout, const Distribution& distribution, const RowList& rows,
                                     int level = 0) {
  std::vector<double> scores(rows.size());
  for (std::size_t first = 0; first < rows.size(); first += block_rows) {
    const MadeBlock made(layout, std::span(rows).subspan(first, std::min<std::size_t>(block_rows, rows.size() - first)),
                         level);
    distribution.score(made.block(), made.groups(), {.data = &scores[first]}, Need::absolute);
  }
  return scores;
}

inline std::vector<double> scores_of(const Factor& factor, const RowList& rows, int level = 0) {
  return scores_of(factor.layout, *factor.distribution, rows, level);
}

/// 25,600 copies of `given`, with its gaps drawn.
inline RowList draws_of(const Factor& factor, const Row& given, int level = 0) {
  const MadeBlock made(factor.layout, RowList(block_rows, given), level);
  const Kind kind = factor.layout.columns[0].kind;
  RowList draws;
  for (int block = 0; block < 100; ++block) {
    std::vector<Random> randoms;
    for (int row = 0; row < block_rows; ++row) randoms.emplace_back(7, block * block_rows + row);
    std::vector<CellWriter> out = kind == Kind::counts ? std::vector<CellWriter>(1) : made.writers;
    if (!factor.distribution->sample(made.block(), made.groups(), randoms, out)) throw Error("it cannot draw");
    for (int row = 0; row < block_rows; ++row) {
      Row& draw = draws.emplace_back(given.size());
      if (kind == Kind::counts) {
        for (auto entry = out[0].starts[row]; entry < out[0].starts[row + 1]; ++entry)
          draw[out[0].codes[entry]] = out[0].numbers[entry];
      } else {
        for (std::size_t j = 0; j < out.size(); ++j)
          draw[j] = kind == Kind::number ? out[j].numbers[row] : out[j].codes[row];
      }
    }
  }
  return draws;
}

/// The mean and variance of a missing column, and its probability between two bounds.
struct Answers {
  Answers(const Factor& factor, const Row& given, int column, double lower, double upper, int level = 0) {
    const MadeBlock made(factor.layout, RowList(3, given), level);
    const std::vector<double> lowers(3, lower);
    const std::vector<double> uppers(3, upper);
    std::array<std::array<double, 3>, 3> out{};
    EXPECT_TRUE(factor.distribution->moments(made.block(), column, made.groups(), {out[0].data()}, {out[1].data()}));
    EXPECT_TRUE(factor.distribution->probability(made.block(), column, made.groups(), lowers.data(), uppers.data(),
                                                 {out[2].data()}));
    mean = out[0][2], variance = out[1][2], probability = out[2][2];
  }

  double mean, variance, probability;
};

}  // namespace gdm::test
