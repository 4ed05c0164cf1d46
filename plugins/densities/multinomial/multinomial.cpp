#include <gdm/plugin.hpp>

#include "../count_table.hpp"
#include "distributions.hpp"

namespace gdm::plugins {
namespace {

bool is_sparse(const Layout& layout) { return layout.columns[0].kind == Kind::counts; }

class MultinomialCounts final : public Statistics, public Resumable {
 public:
  /// `current` is null in the first pass.
  MultinomialCounts(const Layout& layout, const Value& p, const Value* current)
      : layout_(layout), current_(current), counts_(layout, p.role, static_cast<std::int64_t>(p.size)) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (group.weight(row) == 0) continue;
        if (is_sparse(layout_)) {
          add_sparse(block.columns[0], row, group.level, group.weight(row));
        } else {
          add_dense(block, row, group.level, group.weight(row));
        }
      }
    }
  }

  void merge(Statistics& later) override {
    auto& other = static_cast<MultinomialCounts&>(later);
    counts_.merge(other.counts_);
    rows_ += other.rows_;
    had_gaps_ = had_gaps_ || other.had_gaps_;
  }

  [[nodiscard]] State save() override {
    if (had_gaps_) return {};
    State state = {{"rows", {rows_}}};
    counts_.save(state, "counts");
    return state;
  }

  void resume(const State& saved, const Renumbering& renumbering) override {
    rows_ += array_of(saved, "rows", 1)[0];
    if (is_sparse(layout_)) {
      counts_.resume(saved, "counts", renumbering.levels, renumbering.outcomes.at(0));
    } else {
      counts_.resume(saved, "counts", renumbering.levels);
    }
  }

  void estimate(Values& values, Estimate& result) override {
    const double smoothing = result.settings["smoothing"] = smoothing_of(layout_);
    std::vector<double> overall = counts_.overall();
    const double total = std::accumulate(overall.begin(), overall.end(), 0.0);
    if (!std::isfinite(total)) throw ArgumentError({}, "the counts are too large to add");
    result.settings["length"] = layout_.options.number("length", rows_ > 0 ? total / rows_ : 0);
    for (int column = 0; column < std::ssize(layout_.columns) && (rows_ == 0 || overall.empty()); ++column) {
      result.findings.insert({.what = Finding::What::empty_column, .column = column});
    }
    set_shares(counts_, std::move(overall), smoothing, is_sparse(layout_) ? 0 : Finding::all, values[0], result);
    if (had_gaps_) result.status = Estimate::Status::iterate;
  }

 private:
  void add_sparse(const Cells& cells, int row, int level, double weight) {
    if (cells.missing(row)) return;
    rows_ += weight;
    for (std::uint32_t entry = cells.starts[row]; entry < cells.starts[row + 1]; ++entry) {
      counts_.add(level, cells.codes[entry], weight * cells.numbers[entry]);
    }
  }

  /// The E step: a missing cell j is expected to hold p[j] * (the total present) / (the sum of p over those present).
  void add_dense(const Block& block, int row, int level, double weight) {
    const auto [total, gaps, inside] = CountRow(block, row);
    // A cell outside the support belongs to another component of a mixture.
    if (!inside || gaps == counts_.outcomes()) return;
    rows_ += weight;
    had_gaps_ = had_gaps_ || gaps > 0;
    const double share = gaps > 0 && current_ != nullptr ? share_present(block, row, current_->at(level)) : 0;
    for (int j = 0; j < counts_.outcomes(); ++j) {
      double x = block.columns[j].numbers[row];
      if (std::isnan(x)) x = share > 0 ? current_->at(level)[j] * total / share : 0;
      if (x > 0) counts_.add(level, j, weight * x);
    }
  }

  const Layout& layout_;
  const Value* current_;
  CountTable counts_;
  double rows_ = 0;
  bool had_gaps_ = false;
};

void add_sparse_slopes(const Cells& cells, int row, double weight, std::span<const double> p,
                       std::span<double> slopes) {
  for (std::uint32_t entry = cells.starts[row]; entry < cells.starts[row + 1]; ++entry) {
    if (cells.numbers[entry] > 0) slopes[cells.codes[entry]] += weight * cells.numbers[entry] / p[cells.codes[entry]];
  }
}

/// In a row with gaps, each p is divided by the sum of those present.
void add_dense_slopes(const Block& block, int row, double weight, std::span<const double> p, std::span<double> slopes) {
  const auto [total, gaps, inside] = CountRow(block, row);
  if (!inside || total == 0) return;
  const double by_share = gaps > 0 ? total / share_present(block, row, p) : 0;
  for (std::size_t j = 0; j < p.size(); ++j) {
    const double x = block.columns[j].numbers[row];
    if (!std::isnan(x)) slopes[j] += weight * ((x > 0 ? x / p[j] : 0) - by_share);
  }
}

class Multinomial final : public Density, public Estimating, public Sloped {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "multinomial",
            .summary = "counts of words, or of several columns, given their total",
            .parameters = {{"p", simplex, Shape::per_column}},
            .options = {smoothing_option(),
                        {.name = "length",
                         .summary = "the mean total of a row that is drawn; by default that of the training rows",
                         .highest = Length::highest}}};
  }

  [[nodiscard]] Domain support() const override { return count; }
  [[nodiscard]] bool joint() const override { return true; }
  [[nodiscard]] bool takes_counts() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    if (!is_sparse(layout) && layout.columns.size() < 2) {
      throw ArgumentError({}, "'multinomial' needs words(...), or two or more columns of counts",
                          "for one count, use poisson()");
    }
    for (int level = 0; level < layout.levels; ++level) require_sum_of_one("p", values[0].at(level));
    if (is_sparse(layout)) return std::make_unique<SparseMultinomial>(layout, values[0]);
    return std::make_unique<DenseMultinomial>(layout, values[0]);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* current) const override {
    return std::make_unique<MultinomialCounts>(layout, values[0], current != nullptr ? values.data() : nullptr);
  }

  void add_slopes(const Distribution& /*bound*/, const Values& values, const Block& block, Groups groups,
                  Values& slopes) const override {
    if (values[0].role == Role::fixed) return;
    for (const Group& group : groups) {
      const std::span<const double> p = values[0].at(group.level);
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (group.weight(row) == 0) continue;
        if (block.columns[0].starts != nullptr) {
          add_sparse_slopes(block.columns[0], row, group.weight(row), p, slopes[0].at(group.level));
        } else {
          add_dense_slopes(block, row, group.weight(row), p, slopes[0].at(group.level));
        }
      }
    }
  }

  double add_pseudo_rows(const Layout& layout, const Values& values, Values& slopes) const override {
    return add_pseudo_counts(layout, values[0], slopes[0]);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Multinomial)
