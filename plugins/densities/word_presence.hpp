#pragma once

// `bernoulli` over a column of counts: each word is present or not, independently of the others.

#include "count_table.hpp"
#include "running_sums.hpp"
#include "word_table.hpp"

namespace gdm::plugins {

/// log p(x) = the sum over all words of log(1 - p) + the sum over the words present of log(p / (1 - p)).
/// A word with p = 1 would make both infinite, so it stays out of them and is looked for in each row instead.
class WordPresence final : public Distribution {
 public:
  WordPresence(const Layout& layout, const Value& p)
      : log_odds_(p, layout.levels, WordTable::Amount::present,
                  [](double own) { return own < 1 ? std::log(own / (1 - own)) : 0; }),
        log_none_(log_odds_.levels()),
        certain_(log_odds_.levels()),
        rates_(log_odds_.levels(), log_odds_.words()) {
    for (int level = 0; level < log_odds_.levels(); ++level) {
      for (int word = 0; word < log_odds_.words(); ++word) {
        if (const double own = p.at(level)[word]; own < 1) {
          log_none_[level] += std::log1p(-own);
        } else {
          certain_[level].push_back(word);
        }
      }
    }
  }

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    log_odds_.add_sums(block, groups, scores);
    const Cells& cells = block.columns[0];
    for (const Group& group : groups) {
      const int level = log_odds_.own(group.level);
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (!cells.missing(row))
          scores[group.slot][row] += has_certain_words(cells, row, level) ? log_none_[level] : -infinity;
      }
    }
  }

  /// A Poisson count of the rate -log(1 - p) is above 0 with the probability p.
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    const auto rate = [&](std::ptrdiff_t level, std::ptrdiff_t word) {
      constexpr double certainty = 40;  // beyond any exponential draw that is made from 53 bits
      return is_certain(level, word) ? certainty : std::log1p(std::exp(log_odds_.weight(level, word)));
    };
    draw_words(
        block.rows, groups, by_row, [&](int level) { return rates_.along(log_odds_.own(level), rate); }, 1,
        [](double /*mean*/, Random& /*random*/) { return 1.0; }, columns[0]);
    return true;
  }

 private:
  [[nodiscard]] bool is_certain(std::ptrdiff_t level, std::ptrdiff_t word) const {
    return std::ranges::binary_search(certain_[level], word);
  }

  [[nodiscard]] bool has_certain_words(const Cells& cells, int row, int level) const {
    std::size_t lacking = certain_[level].size();
    for (std::uint32_t entry = cells.starts[row]; lacking > 0 && entry < cells.starts[row + 1]; ++entry) {
      lacking -= cells.numbers[entry] > 0 && is_certain(level, cells.codes[entry]) ? 1 : 0;
    }
    return lacking == 0;
  }

  WordTable log_odds_;
  std::vector<double> log_none_;
  std::vector<std::vector<int>> certain_;
  RunningSums rates_;
};

/// Each row is first taken to lack every word, and then corrected for those that it has.
inline void add_presence_slopes(const Cells& cells, const Group& group, std::span<const double> p,
                                std::span<double> slopes) {
  const auto if_absent = [&](std::size_t word) { return p[word] < 1 ? 1 / (p[word] - 1) : 0; };
  double total = 0;
  for (int i = 0; i < group.size; ++i) {
    const int row = group.row(i);
    const double weight = group.weight(row);
    if (cells.missing(row) || weight == 0) continue;
    total += weight;
    for (std::uint32_t entry = cells.starts[row]; entry < cells.starts[row + 1]; ++entry) {
      const std::int32_t word = cells.codes[entry];
      if (cells.numbers[entry] > 0) slopes[word] += weight * (1 / p[word] - if_absent(word));
    }
  }
  for (std::size_t word = 0; word < p.size() && total != 0; ++word) slopes[word] += total * if_absent(word);
}

/// p = (rows with the word + smoothing) / (rows + 2 smoothing)
class PresenceCounts final : public Statistics, public Resumable {
 public:
  PresenceCounts(const Layout& layout, Role role)
      : layout_(layout), words_(layout, role, std::ssize(layout.columns[0].levels)), rows_(layout, role, 1) {}

  void add(const Block& block, Groups groups) override {
    const Cells& cells = block.columns[0];
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (cells.missing(row) || group.weight(row) == 0) continue;
        rows_.add(group.level, 0, group.weight(row));
        for (std::uint32_t entry = cells.starts[row]; entry < cells.starts[row + 1]; ++entry) {
          if (cells.numbers[entry] > 0) words_.add(group.level, cells.codes[entry], group.weight(row));
        }
      }
    }
  }

  void merge(Statistics& later) override {
    words_.merge(static_cast<PresenceCounts&>(later).words_);
    rows_.merge(static_cast<PresenceCounts&>(later).rows_);
  }

  [[nodiscard]] State save() override {
    State state;
    words_.save(state, "counts");
    rows_.save(state, "rows");
    return state;
  }

  void resume(const State& saved, const Renumbering& renumbering) override {
    words_.resume(saved, "counts", renumbering.levels, renumbering.outcomes.at(0));
    rows_.resume(saved, "rows", renumbering.levels);
  }

  void estimate(Values& values, Estimate& result) override {
    const double smoothing = result.settings["smoothing"] = smoothing_of(layout_);
    const double all_rows = rows_.overall()[0];
    if (all_rows == 0 || words_.outcomes() == 0) {
      result.findings.insert({.what = Finding::What::empty_column, .column = 0});
      return;
    }
    const std::vector<double> overall = words_.overall();
    for (int level = 0; level < words_.levels(); ++level) {
      const double own_rows = rows_.at(level)[0] + 2 * smoothing;
      if (own_rows == 0) result.findings.insert({.what = Finding::What::no_rows, .column = 0, .level = level});
      const double rows = own_rows > 0 ? own_rows : all_rows;
      std::ranges::transform(own_rows > 0 ? words_.at(level) : std::span(overall), values[0].at(level).begin(),
                             [&](double sum) { return std::min((sum + smoothing) / rows, 1.0); });
    }
  }

 private:
  const Layout& layout_;
  CountTable words_;
  CountTable rows_;
};

}  // namespace gdm::plugins
