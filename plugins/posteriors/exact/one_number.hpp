#pragma once

// What the families of one number share whose posterior rests on two sums for each level. The unknown is the last
// parameter, and one before it is known.

#include <gdm/scalar/distribution.hpp>

#include "counts.hpp"

namespace gdm::plugins::exact {

class PairSums : public FamilySums {
 public:
  /// What a row with the cell `x` adds to each sum.
  using Terms = std::array<double, 2> (*)(double x, double known);

  PairSums(const Family& family, Terms terms)
      : known_(family, 0), terms_(terms), sums_(family.layout, family.values.back().role, 2) {}

  void add(const Block& block, Groups groups) override {
    for_each_row(groups, [&](const Group& group, int row) {
      if (block.columns[0].missing(row) || group.weight(row) == 0) return;
      const std::array terms = terms_(block.columns[0].numbers[row], known_.at(block, row));
      for (int k = 0; k < 2; ++k) sums_.add(group.level, k, group.weight(row) * terms[k]);
    });
  }

  void merge(FamilySums& later) override { sums_.merge(static_cast<PairSums&>(later).sums_); }

  [[nodiscard]] State finish() override {
    State state;
    sums_.save(state, "sums");
    return require_finite(std::move(state));
  }

  static std::vector<double> saved(const Family& family, const State& state) {
    return saved_counts(state, "sums", family.layout, family.values.back().role, 2);
  }

 private:
  KnownValue known_;
  Terms terms_;
  CountTable sums_;
};

/// A plain struct `D` whose first parameter is read from the block's second column.
template <class D>
class ByRow final : public Distribution {
 public:
  explicit ByRow(Values values) : values_(std::move(values)) {}

  void score(const Block& block, Groups groups, Panel scores, Need need) const override {
    each(block, groups, [&](const Distribution& own, Groups row) { own.score(block, row, scores, need); });
  }

  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    each(block, groups,
         [&](const Distribution& own, Groups row) { own.probability(block, column, row, lower, upper, out); });
    return true;
  }

  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override {
    each(block, groups,
         [&](const Distribution& own, Groups row) { own.moments(block, column, row, means, variances); });
    return true;
  }

  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    each(block, groups, [&](const Distribution& own, Groups row) { own.sample(block, row, by_row, columns); });
    return true;
  }

 private:
  template <class Ask>
  void each(const Block& block, Groups groups, const Ask& ask) const {
    const Layout one_level;
    Values own(values_.size(), {.numbers = {0}});
    for_each_row(groups, [&](const Group& group, int row) {
      own[0].numbers[0] = block.columns[1].numbers[row];
      for (std::size_t p = 1; p < own.size(); ++p) own[p].numbers[0] = values_[p].at(group.level)[0];
      const auto place = static_cast<std::uint16_t>(row);
      const Group alone{.slot = group.slot, .size = 1, .rows = &place};
      ask(scalar::ScalarDistribution<D>(one_level, own), {&alone, 1});
    });
  }

  Values values_;
};

/// The predictive `D`, whose last two parameters are each level's `pairs`. If it has three, the first is the family's
/// known parameter, or 1 if it has none.
template <class D>
std::shared_ptr<const Distribution> predictive_of(const Family& family, std::span<const double> pairs) {
  Values values(2, {.role = family.values.back().role});
  for (std::size_t i = 0; i < pairs.size(); ++i) values[i % 2].numbers.push_back(pairs[i]);
  if constexpr (scalar::parameter_count<D> == 3) {
    values.insert(values.begin(), is_known(family, 0) ? family.values[0] : Value{.role = Role::fixed, .numbers = {1}});
    if (KnownValue(family, 0).varies()) return std::make_shared<ByRow<D>>(std::move(values));
  }
  return std::make_shared<scalar::ScalarDistribution<D>>(family.layout, values);
}

}  // namespace gdm::plugins::exact
