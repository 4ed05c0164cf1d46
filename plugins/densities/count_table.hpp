#pragma once

// What the densities that are estimated by counting share.

#include <gdm/density.hpp>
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

/// The rows that smoothing makes up have the log-density smoothing * the sum of log p. With `complements`, each p has
/// a second outcome, 1 - p. Returns that log-density, and adds its derivatives to `slopes`.
inline double add_pseudo_counts(const Layout& layout, const Value& p, Value& slopes, bool complements = false) {
  const double smoothing = smoothing_of(layout);
  if (smoothing == 0 || p.role == Role::fixed) return 0;
  double sum = 0;
  for (std::size_t i = 0; i < p.numbers.size(); ++i) {
    const double own = p.numbers[i];
    sum += std::log(own) + (complements ? std::log1p(-own) : 0);
    slopes.numbers[i] += smoothing / own - (complements ? smoothing / (1 - own) : 0);
  }
  return smoothing * sum;
}

/// Written probabilities are rounded, so their sum may be a little off.
inline void require_sum_of_one(const char* name, std::span<const double> p) {
  if (p.empty() || std::abs(std::accumulate(p.begin(), p.end(), 0.0) - 1) <= 1e-5) return;
  throw ArgumentError(name, "'" + std::string(name) + "' must sum to 1");
}

/// A weighted count of each outcome at each level of the parents, or at all levels together.
class CountTable {
 public:
  CountTable(const Layout& layout, Role role, std::int64_t width)
      : by_level_(role == Role::learned),
        levels_(by_level_ ? layout.levels : 1),
        outcomes_(width),
        tally_(levels_ * outcomes_) {}

  [[nodiscard]] int levels() const { return levels_; }
  [[nodiscard]] std::int64_t outcomes() const { return outcomes_; }

  void add(int level, std::int64_t outcome, double amount) {
    tally_.add((by_level_ ? level * outcomes_ : 0) + outcome, amount);
  }
  void merge(CountTable& later) { tally_.merge(later.tally_); }

  std::span<const double> at(int level) { return std::span(tally_.table()).subspan(level * outcomes_, outcomes_); }

  /// Of all levels together.
  std::vector<double> overall() {
    std::vector<double> sums(outcomes_);
    for (int level = 0; level < levels_; ++level) std::ranges::transform(sums, at(level), sums.begin(), std::plus());
    return sums;
  }

  /// Saves the counts that are not 0 under `name`, each after its place in the table.
  void save(State& state, const std::string& name) {
    std::vector<double>& pairs = state[name];
    const std::vector<double>& counts = tally_.table();
    for (std::size_t place = 0; place < counts.size(); ++place) {
      if (counts[place] != 0) pairs.insert(pairs.end(), {static_cast<double>(place), counts[place]});
    }
  }

  /// `level_of` and `outcome_of` give the present number of each level and outcome that was saved.
  void resume(const State& saved, const std::string& name, std::span<const int> level_of,
              std::span<const int> outcome_of) {
    const auto require = [&](bool holds) {
      if (!holds) throw Error("the saved '" + name + "' do not suit this model");
    };
    const auto found = saved.find(name);
    require(found != saved.end() && found->second.size() % 2 == 0);
    const std::vector<double>& pairs = found->second;
    const auto places = static_cast<double>((by_level_ ? level_of.size() : 1) * outcome_of.size());
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      require(contains(count, pairs[i]) && pairs[i] < places && contains(nonnegative, pairs[i + 1]));
      const auto place = static_cast<std::size_t>(pairs[i]);
      const int level = by_level_ ? level_of[place / outcome_of.size()] : 0;
      const int outcome = outcome_of[place % outcome_of.size()];
      require(level >= 0 && level < levels_ && outcome >= 0 && outcome < outcomes_);
      add(level, outcome, pairs[i + 1]);
    }
  }

  /// For outcomes whose numbers never change.
  void resume(const State& saved, const std::string& name, std::span<const int> level_of) {
    std::vector<int> same(outcomes_);
    std::iota(same.begin(), same.end(), 0);
    resume(saved, name, level_of, same);
  }

 private:
  bool by_level_;
  int levels_;
  std::int64_t outcomes_;
  Tally tally_;
};

/// p[k] = (count[k] + smoothing) / (total + outcomes * smoothing), where `overall` stands in for a level that has
/// neither. A value smaller than the number of outcomes takes the last ones.
inline void set_shares(CountTable& counts, std::vector<double> overall, double smoothing, int column, Value& value,
                       Estimate& result) {
  const bool seen = std::ranges::any_of(overall, [](double sum) { return sum > 0; });
  if (!seen) std::ranges::fill(overall, 1);
  for (int level = 0; level < counts.levels() && counts.outcomes() > 0; ++level) {
    std::span<const double> own = counts.at(level);
    if (smoothing == 0 && std::ranges::max(own) == 0) {
      if (seen) result.findings.insert({.what = Finding::What::no_rows, .column = column, .level = level});
      own = overall;
    }
    const double total = std::accumulate(own.begin(), own.end(), smoothing * static_cast<double>(own.size()));
    const std::span<double> p = value.at(level);
    std::ranges::transform(own.last(p.size()), p.begin(),
                           [&](double sum) { return std::min((sum + smoothing) / total, 1.0); });
  }
}

}  // namespace gdm::plugins
