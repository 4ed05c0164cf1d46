#pragma once

// What the densities of a category share: a table of probabilities, estimated by counting.

#include <gdm/plugin.hpp>

#include "count_table.hpp"
#include "running_sums.hpp"

namespace gdm::plugins {

/// Calls `use(code, weight)` for each of the group's rows that shows a level and weighs something.
template <class Use>
void for_each_code(const Cells& cells, const Group& group, const Use& use) {
  for (int i = 0; i < group.size; ++i) {
    const int row = group.row(i);
    if (cells.codes[row] >= 0 && group.weight(row) != 0) use(cells.codes[row], group.weight(row));
  }
}

class LevelTable final : public Tabulated {
 public:
  /// `logs` holds `outcomes` log-probabilities for each level of the parents, or for all of them at once.
  LevelTable(std::span<const double> logs, std::size_t outcomes, bool by_level)
      : outcomes_(static_cast<std::ptrdiff_t>(outcomes)),
        stride_(by_level ? outcomes_ + gaps : 0),
        sums_(outcomes > 0 ? std::ssize(logs) / outcomes_ : 0, outcomes_) {
    for (std::size_t i = 0; i < logs.size(); ++i) {
      if (i % outcomes == 0) logs_.insert(logs_.end(), gaps, 0.0);
      logs_.push_back(logs[i]);
    }
  }

  [[nodiscard]] std::ptrdiff_t outcomes() const { return outcomes_; }

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    const std::int32_t* codes = block.columns[0].codes;
    for (const Group& group : groups) {
      const double* logs = logs_at(group);
      double* __restrict out = scores[group.slot];
      if (group.rows == nullptr) {
        for (int row = 0; row < group.size; ++row) out[row] += logs[codes[row]];
      } else {
        for (const int row : std::span(group.rows, group.size)) out[row] += logs[codes[row]];
      }
    }
  }

  void tabulate(const Block& /*block*/, Groups groups, Panel scores) const override {
    for (const Group& group : groups) {
      for (std::ptrdiff_t k = 0; k < outcomes_; ++k) {
        const double log = logs_at(group)[k];
        double* out = scores[group.slot * outcomes_ + k];
        for (int i = 0; i < group.size; ++i) out[group.row(i)] += log;
      }
    }
  }

  bool sample(const Block& /*block*/, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    if (outcomes_ == 0) return true;
    const auto p = [&](std::ptrdiff_t level, std::ptrdiff_t k) { return std::exp(logs_[level * stride_ + gaps + k]); };
    std::vector<std::int32_t>& codes = columns[0].codes;
    for (const Group& group : groups) {
      const std::span<const double> sums = sums_.along(stride_ > 0 ? group.level : 0, p);
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (codes[row] < 0) codes[row] = draw_index(sums, by_row[row]);
      }
    }
    return true;
  }

 private:
  static constexpr std::ptrdiff_t gaps = -unseen_code;  // zeros before each level's logs, where missing codes land

  [[nodiscard]] const double* logs_at(const Group& group) const { return logs_.data() + group.level * stride_ + gaps; }

  std::ptrdiff_t outcomes_;
  std::ptrdiff_t stride_;
  std::vector<double> logs_;
  RunningSums sums_;
};

class LevelCounts : public Statistics, public Resumable {
 public:
  LevelCounts(const Layout& layout, Role role)
      : layout_(layout), counts_(layout, role, std::ssize(layout.columns[0].levels)) {}

  void add(const Block& block, Groups groups) override {
    const Cells& cells = block.columns[0];
    for (const Group& group : groups) {
      // A hidden category arrives one level at a time.
      if (group.rows == nullptr && group.weights != nullptr && cells.codes[0] >= 0 &&
          std::equal(cells.codes + 1, cells.codes + group.size, cells.codes)) {
        counts_.add(group.level, cells.codes[0], weighted_sum(group.weights, nullptr, group.size));
        continue;
      }
      for_each_code(cells, group, [&](int code, double weight) { counts_.add(group.level, code, weight); });
    }
  }

  void merge(Statistics& later) override { counts_.merge(static_cast<LevelCounts&>(later).counts_); }

  [[nodiscard]] State save() override {
    State state;
    counts_.save(state, "counts");
    return state;
  }

  void resume(const State& saved, const Renumbering& renumbering) override {
    counts_.resume(saved, "counts", renumbering.levels, renumbering.outcomes.at(0));
  }

  void estimate(Values& values, Estimate& result) override {
    const double smoothing = result.settings["smoothing"] = smoothing_of(layout_);
    std::vector<double> overall = counts_.overall();
    const auto seen = std::ranges::count_if(overall, [](double sum) { return sum > 0; });
    // Smoothing would make a constant column favour the largest class.
    if (seen == 0 || (seen == 1 && layout_.has_parents && layout_.levels > 1)) {
      result.findings.insert(
          {.what = seen == 0 ? Finding::What::empty_column : Finding::What::constant_column, .column = 0});
    }
    set_shares(counts_, std::move(overall), smoothing, 0, values[0], result);
  }

 protected:
  const Layout& layout_;
  CountTable counts_;
};

}  // namespace gdm::plugins
