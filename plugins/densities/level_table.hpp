#pragma once

// What the densities of a category share: a table of probabilities, estimated by counting.

#include <gdm/plugin.hpp>
#include <gdm/tally.hpp>
#include <numeric>

namespace gdm::plugins {

inline Option smoothing_option() {
  return {.name = "smoothing",
          .summary = "pseudo-counts: 1 by default where the line has parents, else 0",
          .highest = 1e100};
}

inline double smoothing_of(const Layout& layout) {
  return layout.options.number("smoothing", layout.has_parents ? 1 : 0);
}

class LevelTable final : public Tabulated {
 public:
  /// `probabilities` holds `outcomes` numbers for each level of the parents, or for all of them at once.
  LevelTable(std::span<const double> probabilities, std::size_t outcomes, bool by_level)
      : outcomes_(static_cast<std::ptrdiff_t>(outcomes)), stride_(by_level ? outcomes_ + gaps : 0) {
    for (std::size_t i = 0; i < probabilities.size(); ++i) {
      if (i % outcomes == 0) logs_.insert(logs_.end(), gaps, 0.0);
      logs_.push_back(std::log(probabilities[i]));
    }
  }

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

 private:
  static constexpr std::ptrdiff_t gaps = -unseen_code;  // zeros before each level's logs, where missing codes land

  [[nodiscard]] const double* logs_at(const Group& group) const { return logs_.data() + group.level * stride_ + gaps; }

  std::ptrdiff_t outcomes_;
  std::ptrdiff_t stride_;
  std::vector<double> logs_;
};

/// p[k] = (count[k] + smoothing) / (total + outcomes * smoothing). A value smaller than the number of outcomes takes
/// the last ones.
class LevelCounts final : public Statistics {
 public:
  LevelCounts(const Layout& layout, Role role)
      : layout_(layout),
        outcomes_(std::ssize(layout.columns[0].levels)),
        levels_(role == Role::shared ? 1 : layout.levels),
        counts_(levels_ * outcomes_) {}

  void add(const Block& block, Groups groups) override {
    const Cells& cells = block.columns[0];
    for (const Group& group : groups) {
      const std::int64_t first = levels_ == 1 ? 0 : group.level * outcomes_;
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (cells.codes[row] >= 0) counts_.add(first + cells.codes[row], group.weight(row));
      }
    }
  }

  void merge(Statistics& later) override { counts_.merge(static_cast<LevelCounts&>(later).counts_); }

  void estimate(Values& values, Estimate& result) override {
    const double smoothing = result.settings["smoothing"] = smoothing_of(layout_);
    const std::span<const double> counts = counts_.table();
    std::vector<double> overall(outcomes_);
    for (std::int64_t i = 0; i < std::ssize(counts); ++i) overall[i % outcomes_] += counts[i];
    const auto seen = std::ranges::count_if(overall, [](double count) { return count > 0; });
    if (seen == 0) overall.assign(outcomes_, 1);
    // Smoothing would make a constant column favour the largest class.
    if (seen == 0 || (seen == 1 && layout_.has_parents && layout_.levels > 1)) {
      result.findings.insert(
          {.what = seen == 0 ? Finding::What::empty_column : Finding::What::constant_column, .column = 0});
    }
    for (int level = 0; level < levels_ && outcomes_ > 0; ++level) {
      std::span<const double> own = counts.subspan(level * outcomes_, outcomes_);
      if (smoothing == 0 && std::ranges::max(own) == 0) {
        if (seen > 0) result.findings.insert({.what = Finding::What::no_rows, .column = 0, .level = level});
        own = overall;
      }
      const double total = std::accumulate(own.begin(), own.end(), smoothing * static_cast<double>(outcomes_));
      const std::span<double> p = values[0].at(level);
      std::ranges::transform(own.last(p.size()), p.begin(),
                             [&](double count) { return std::min((count + smoothing) / total, 1.0); });
    }
  }

 private:
  const Layout& layout_;
  std::int64_t outcomes_;
  int levels_;
  Tally counts_;
};

}  // namespace gdm::plugins
