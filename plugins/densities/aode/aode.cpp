// Averaged one-dependence estimators (Webb, Boughton and Wang 2005).

#include <gdm/plugin.hpp>

#include "../count_table.hpp"
#include "dependences.hpp"

namespace gdm::plugins {
namespace {

/// Counts each pair of outcomes in the rows that show both.
class PairCounts final : public Statistics, public Resumable {
 public:
  explicit PairCounts(const Layout& layout)
      : layout_(layout), outcomes_(layout), counts_(layout, Role::learned, outcomes_.pairs()) {}

  void add(const Block& block, Groups groups) override {
    std::vector<int> present;
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        const double weight = group.weight(row);
        present.clear();
        for (std::size_t column = 0; column < block.columns.size() && weight > 0; ++column) {
          if (block.columns[column].missing(row)) continue;
          present.push_back(outcomes_.firsts[column] + block.columns[column].codes[row]);
          for (const int earlier : present) counts_.add(group.level, triangle_index(present.back(), earlier), weight);
        }
      }
    }
  }

  void merge(Statistics& later) override { counts_.merge(static_cast<PairCounts&>(later).counts_); }

  [[nodiscard]] State save() override {
    State state;
    counts_.save(state, "pairs");
    return state;
  }

  void resume(const State& saved, const Renumbering& renumbering) override {
    std::vector<int> outcome_of;
    std::vector<int> pair_of;
    for (int column = 0; column < std::ssize(layout_.columns); ++column) {
      for (const int code : renumbering.outcomes.at(column)) {
        if (code < 0 || code >= outcomes_.of_column(column)) throw Error("the saved 'pairs' do not suit this model");
        const int own = outcome_of.emplace_back(outcomes_.firsts[column] + code);
        for (const int other : outcome_of)
          pair_of.push_back(static_cast<int>(triangle_index(std::max(own, other), std::min(own, other))));
      }
    }
    counts_.resume(saved, "pairs", renumbering.levels, pair_of);
  }

  void estimate(Values& values, Estimate& result) override {
    using enum Finding::What;
    const double smoothing = result.settings["smoothing"] = smoothing_of(layout_);
    for (int column = 0; column < std::ssize(layout_.columns); ++column) {
      const int levels = outcomes_.of_column(column);
      if (levels < 2) result.findings.insert({.what = levels == 0 ? empty_column : constant_column, .column = column});
    }
    const std::vector<double> overall = counts_.overall();
    values[0].numbers.clear();
    for (int level = 0; level < layout_.levels && !overall.empty(); ++level) {
      std::span<const double> own = counts_.at(level);
      if (smoothing == 0 && std::ranges::max(own) == 0) {
        result.findings.insert({.what = no_rows, .level = level});
        own = overall;
      }
      values[0].numbers.insert(values[0].numbers.end(), own.begin(), own.end());
    }
  }

 private:
  const Layout& layout_;
  Outcomes outcomes_;
  CountTable counts_;
};

class AveragedOneDependence final : public Density, public Estimating {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "aode",
            .summary = "categories that depend on each other in pairs: averaged one-dependence estimators",
            .parameters = {{"pairs", nonnegative, Shape::opaque}},
            .options = {smoothing_option()}};
  }

  [[nodiscard]] Domain support() const override { return category; }
  [[nodiscard]] bool joint() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<OneDependences>(layout, values[0].numbers, smoothing_of(layout));
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& /*values*/,
                                                       const Distribution* /*current*/) const override {
    return std::make_unique<PairCounts>(layout);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::AveragedOneDependence)
