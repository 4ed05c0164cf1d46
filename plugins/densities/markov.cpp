#include <gdm/plugin.hpp>
#include <gdm/sequence.hpp>

#include "count_table.hpp"

namespace gdm::plugins {
namespace {

constexpr int initial = 0;
constexpr int transition = 1;
constexpr std::size_t most_states = 2000;

/// Calls `visit` with each member's weight, the parameter that it is drawn from and its place there.
template <class Visit>
void for_moves(const Block& block, const Group& group, std::ptrdiff_t states, const Visit& visit) {
  for (int i = 0; i < group.size; ++i) {
    const int row = group.row(i);
    const std::int32_t state = block.columns[0].codes[row];
    const std::int32_t before = block.columns[1].codes[row];
    if (state >= 0 && before != unseen_code)
      visit(row, before >= 0 ? transition : initial, std::max(before, 0) * states + state);
  }
}

class MoveTable final : public Tabulated {
 public:
  explicit MoveTable(Values values)
      : logs_(std::move(values)), states_(static_cast<std::ptrdiff_t>(logs_[initial].size)) {
    for (Value& value : logs_)
      std::ranges::transform(value.numbers, value.numbers.begin(), [](double p) { return std::log(p); });
  }

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    for (const Group& group : groups)
      for_moves(block, group, states_, [&](int row, int p, std::ptrdiff_t place) {
        scores[group.slot][row] += logs_[p].at(group.level)[place];
      });
  }

  void tabulate(const Block& block, Groups groups, Panel scores) const override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const std::int32_t before = block.columns[1].codes[group.row(i)];
        const double* logs =
            logs_[before >= 0 ? transition : initial].at(group.level).data() + std::max(before, 0) * states_;
        for (std::ptrdiff_t k = 0; k < states_; ++k) scores[group.slot * states_ + k][group.row(i)] += logs[k];
      }
    }
  }

 private:
  Values logs_;
  std::ptrdiff_t states_;
};

class MoveCounts final : public Statistics, public Resumable {
 public:
  MoveCounts(const Layout& layout, const Values& values)
      : layout_(layout),
        states_(std::ssize(layout.columns[0].levels)),
        counts_{CountTable(layout, values[initial].role, states_),
                CountTable(layout, values[transition].role, states_ * states_)} {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups)
      for_moves(block, group, states_,
                [&](int row, int p, std::ptrdiff_t place) { counts_[p].add(group.level, place, group.weight(row)); });
  }

  void merge(Statistics& later) override {
    for (const int p : {initial, transition}) counts_[p].merge(static_cast<MoveCounts&>(later).counts_[p]);
  }

  /// A state that is never left goes on as the rows do on the whole.
  void estimate(Values& values, Estimate& result) override {
    const double smoothing = result.settings["smoothing"] = smoothing_of(layout_);
    std::vector<double> overall(states_, 1e-300);
    for (CountTable& table : counts_) {
      const std::vector<double> sums = table.overall();
      for (std::size_t i = 0; i < sums.size(); ++i) overall[i % states_] += sums[i];
    }
    for (const int p : {initial, transition}) {
      for (int level = 0; level < counts_[p].levels() && values[p].role != Role::fixed; ++level) {
        for (std::size_t first = 0; first < values[p].size; first += states_) {
          std::span<const double> own = counts_[p].at(level).subspan(first, states_);
          if (smoothing == 0 && !(std::ranges::max(own) > 1e-300)) own = overall;
          const double total = std::accumulate(own.begin(), own.end(), smoothing * static_cast<double>(states_));
          std::ranges::transform(own, &values[p].at(level)[first],
                                 [&](double sum) { return std::min((sum + smoothing) / total, 1.0); });
        }
      }
    }
  }

  [[nodiscard]] State save() override {
    State state;
    counts_[initial].save(state, "starts");
    counts_[transition].save(state, "moves");
    return state;
  }

  void resume(const State& saved, const Renumbering& renumbering) override {
    std::vector<int> pairs;
    for (const int from : renumbering.outcomes.at(0)) {
      for (const int to : renumbering.outcomes[0]) pairs.push_back(from * static_cast<int>(states_) + to);
    }
    counts_[initial].resume(saved, "starts", renumbering.levels, renumbering.outcomes[0]);
    counts_[transition].resume(saved, "moves", renumbering.levels, pairs);
  }

 private:
  const Layout& layout_;
  std::ptrdiff_t states_;
  std::array<CountTable, 2> counts_;
};

class Markov final : public Density, public Chain, public Estimating, public Sloped {
 public:
  [[nodiscard]] Description describe() const override {
    Option smoothing = smoothing_option();
    smoothing.summary = "pseudo-counts: 1 by default for a column, and 0 for a latent";
    return {.name = "markov",
            .summary = "a category that depends on its level in the row before",
            .parameters = {{"initial", simplex, Shape::per_level}, {"transition", simplex, Shape::level_pairs}},
            .options = {smoothing}};
  }

  [[nodiscard]] Domain support() const override { return category; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& /*layout*/, const Values& values) const override {
    for (const int p : {initial, transition}) {
      for (std::size_t first = 0; first < values[p].numbers.size(); first += values[initial].size)
        require_sum_of_one(p == initial ? "initial" : "transition",
                           std::span(values[p].numbers).subspan(first, values[initial].size));
    }
    return std::make_unique<MoveTable>(values);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* /*current*/) const override {
    if (layout.columns[0].levels.size() > most_states)
      throw ArgumentError({}, "a chain may have at most 2000 levels",
                          "merge the rare ones, or make this the child of a latent chain");
    return std::make_unique<MoveCounts>(layout, values);
  }

  void add_slopes(const Distribution& /*bound*/, const Values& values, const Block& block, Groups groups,
                  Values& slopes) const override {
    for (const Group& group : groups) {
      for_moves(block, group, static_cast<std::ptrdiff_t>(values[initial].size),
                [&](int row, int p, std::ptrdiff_t place) {
                  if (group.weight(row) != 0)
                    slopes[p].at(group.level)[place] += group.weight(row) / values[p].at(group.level)[place];
                });
    }
  }

  double add_pseudo_rows(const Layout& layout, const Values& values, Values& slopes) const override {
    const double smoothing = smoothing_of(layout);
    double sum = 0;
    for (const int p : {initial, transition}) {
      for (std::size_t i = 0; i < values[p].numbers.size() && smoothing > 0 && values[p].role != Role::fixed; ++i) {
        sum += smoothing * std::log(values[p].numbers[i]);
        slopes[p].numbers[i] += smoothing / values[p].numbers[i];
      }
    }
    return sum;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Markov)
