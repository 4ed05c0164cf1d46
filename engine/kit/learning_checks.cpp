// What the learning of any density must not depend on.

#include <numeric>

#include "kit/checks.hpp"
#include "train/lent_workshop.hpp"

namespace gdm::kit {
namespace {

class Split {
 public:
  Split(const Factor& factor, const RowList& rows, std::string at) : factor_(factor), rows_(rows), at_(std::move(at)) {}

  /// The engine hands over some of a block's rows, and sums the factors in place.
  void check_scores() const {
    const Probe probe{.layout = factor_.layout, .distribution = factor_.distribution};
    const RowList rows(rows_.begin(), rows_.begin() + 100);
    Numbers expected(rows.size(), 1);
    std::vector<std::uint16_t> members;
    for (std::size_t row = 1; row < rows.size(); row += 3) {
      members.push_back(row);
      expected[row] += probe.score(rows[row]);
    }
    const MadeBlock made(factor_.layout, rows, 0);
    const Group group{.size = static_cast<int>(members.size()), .rows = members.data()};
    Numbers found(block_stride, 1);
    factor_.distribution->score(made.block(), {&group, 1}, {.data = found.data()}, Need::absolute);
    expect_rows_near(found, expected, 1e-9,
                     {.what = "1 plus the score",
                      .at = at_ + ", for a group of every third row",
                      .slip = "score must add to the output, and only at the rows of group.row(i)"});
  }

  void check_statistics() const {
    const int size = static_cast<int>(rows_.size());
    const int cut = size / 6 * 2;
    const Numbers whole = scores_after(*gather(0, size));
    const auto merged = gather(0, cut);
    merged->merge(*gather(cut, size));
    expect_rows_near(scores_after(*merged), whole, 1e-9,
                     {.what = "the log-density",
                      .at = at_ + ", estimated from two parts of the rows",
                      .slip = "merge leaves out one of the sums"});

    const auto earlier = gather(0, cut, true);
    auto* resumable = dynamic_cast<Resumable*>(earlier.get());
    const State saved = resumable != nullptr ? resumable->save() : State();
    if (saved.empty()) return;
    Renumbering swap{.levels = {1, 0}, .outcomes = {}};
    for (const ColumnInfo& column : factor_.layout.columns) {
      std::vector<int>& same = swap.outcomes.emplace_back(column.levels.size());
      std::iota(same.begin(), same.end(), 0);
    }
    const auto resumed = gather(cut, size);
    dynamic_cast<Resumable&>(*resumed).resume(saved, swap);
    expect_rows_near(scores_after(*resumed), whole, 1e-9,
                     {.what = "the log-density",
                      .at = at_ + ", resumed from an earlier fit's sums",
                      .slip = "save leaves out a sum, or resume ignores the renumbering"});
    try {
      dynamic_cast<Resumable&>(*resumed).resume({}, swap);
    } catch (const Error&) {
      return;
    }
    throw Failure{.expected = "gdm::Error",
                  .found = "no exception",
                  .at = at_ + ", resumed from an empty state",
                  .slip = "read the state with gdm::array_of"};
  }

 private:
  [[nodiscard]] std::unique_ptr<Statistics> gather(int from, int to, bool swapped = false) const {
    auto statistics =
        factor_.density().as<Estimating>()->statistics(factor_.layout, factor_.values, factor_.distribution.get());
    for (int level = 0; level < 2; ++level) {
      RowList at_level;
      for (int i = from + level; i < to; i += 2) at_level.push_back(rows_[i]);
      const MadeBlock made(factor_.layout, at_level, swapped ? 1 - level : level);
      statistics->add(made.block(), made.groups());
    }
    return statistics;
  }

  [[nodiscard]] Numbers scores_after(Statistics& statistics) const {
    Values values = factor_.values;
    Reporter silent;
    LentWorkshop workshop(factor_.density().name(), 0, nullptr, silent);
    Estimate result;
    result.workshop = &workshop;
    statistics.estimate(values, result);
    return Probe{.layout = factor_.layout, .distribution = factor_.density()->bind(factor_.layout, values), .level = 1}
        .scores(rows_);
  }

  const Factor& factor_;
  const RowList& rows_;
  std::string at_;
};

}  // namespace

void check_learning(const Bench& bench, const Trial& trial, const RowList& rows, Verdicts& verdicts) {
  verdicts.run("weights against repeats", [&] { bench.check_weights(trial); });
  verdicts.run("split against whole", [&] {
    const Model model = bench.fit(trial);
    const Split split(model.factors.back(), rows, trial.name());
    split.check_scores();
    if (model.factors.back().density().as<Estimating>() != nullptr) split.check_statistics();
  });
  verdicts.run("save and load", [&] { bench.check_saving(trial); });
}

}  // namespace gdm::kit
