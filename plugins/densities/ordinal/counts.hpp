#pragma once

#include "../level_table.hpp"

namespace gdm::plugins {

/// Cuts that are free at each level of the counts fit their cumulative shares exactly, at any score.
class OrdinalCounts final : public LevelCounts {
 public:
  OrdinalCounts(const Layout& layout, const Values& values)
      : LevelCounts(layout, values[0].role == Role::learned ? Role::learned : values[1].role),
        is_exact_(values[1].role == Role::learned || (values[1].role == Role::shared && counts_.levels() == 1)) {}

  [[nodiscard]] State save() override { return is_exact_ ? LevelCounts::save() : State(); }

  void estimate(Values& values, Estimate& result) override {
    Value& score = values[0];
    Value& cuts = values[1];
    std::vector<double> overall = counts_.overall();
    const bool seen = total_of(overall) > 0;
    if (!seen) {
      result.findings.insert({.what = Finding::What::empty_column, .column = 0});
      std::ranges::fill(overall, 1);
    }
    if (score.role != Role::fixed) std::ranges::fill(score.numbers, 0);
    if (!is_exact_ && cuts.role != Role::fixed) set_cuts(overall, 0, cuts.at(0));
    for (int level = 0; level < counts_.levels(); ++level) {
      const std::span<const double> own = counts_.at(level);
      const bool is_empty = total_of(own) < 1e-290;
      if (is_empty && seen) result.findings.insert({.what = Finding::What::no_rows, .column = 0, .level = level});
      if (is_exact_) {
        set_cuts(is_empty ? overall : own, score.at(level)[0], cuts.at(level));
      } else if (score.role != Role::fixed) {
        score.at(level)[0] = rough_score(own, overall, cuts.at(level));
      }
    }
    if (!is_exact_) result.status = Estimate::Status::start;
  }

 private:
  static double total_of(std::span<const double> counts) { return std::accumulate(counts.begin(), counts.end(), 0.0); }

  /// cut[k] = score + the log-odds of y <= k. An outcome without rows would make a cut infinite or two of them equal,
  /// so each has at least a share that is too small to move the others.
  static void set_cuts(std::span<const double> counts, double score, std::span<double> cuts) {
    const double least = 1e-10 * total_of(counts);
    double above = 0;
    for (std::size_t k = cuts.size(); k-- > 0;) cuts[k] = above += std::max(counts[k + 1], least);
    double below = 0;
    for (std::size_t k = 0; k < cuts.size(); ++k) {
      below += std::max(counts[k], least);
      cuts[k] = score + std::log(below / cuts[k]);
      if (k > 0) cuts[k] = std::max(cuts[k], std::nextafter(cuts[k - 1], infinity));
    }
  }

  /// The weighted mean of the shifts that would carry the level's own cuts onto `cuts`. One more row, spread like all
  /// the rows, keeps it finite.
  static double rough_score(std::span<const double> own, std::span<const double> overall,
                            std::span<const double> cuts) {
    const double total = total_of(overall);
    std::vector<double> counts(own.size());
    for (std::size_t k = 0; k < own.size(); ++k) counts[k] = own[k] + overall[k] / total;
    std::vector<double> log_odds(cuts.size());
    set_cuts(counts, 0, log_odds);
    double sum = 0;
    double weights = 0;
    for (std::size_t k = 0; k < cuts.size(); ++k) {
      const double weight = 1 / (1 + std::cosh(log_odds[k]));  // in proportion to p (1 - p)
      sum += weight * (cuts[k] - log_odds[k]);
      weights += weight;
    }
    return cuts.empty() ? 0 : sum / weights;
  }

  bool is_exact_;
};

}  // namespace gdm::plugins
