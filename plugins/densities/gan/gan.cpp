#include <gdm/insight.hpp>
#include <gdm/plugin.hpp>

#include "contest.hpp"

namespace gdm::plugins {
namespace {

class Generators final : public Distribution, public Listing {
 public:
  Generators(const Layout& layout, const Values& values) {
    const Generator blank(layout.columns, layout.options);
    const std::span<const double> numbers = values[0].numbers;
    for (int level = 0; level < layout.levels; ++level) {
      if (numbers.size() != layout.levels * blank.size() ||
          !levels_.emplace_back(blank).read(numbers.subspan(level * blank.size(), blank.size())))
        throw ArgumentError({}, "the weights of 'gan' are damaged", "fit the model again");
    }
  }

  void score(const Block& block, Groups groups, Panel /*scores*/, Need /*need*/) const override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        if (has_present_cell(block, group.row(i)))
          throw Error(
              "'gan' draws rows but has no score, so it cannot tell how likely given cells are; use 'gdm "
              "sample', or a density that has one, such as a mixture of 'mvnormal'");
      }
    }
  }

  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    Propagation pass(Generator::activation);
    for (const Group& group : groups) {
      const Generator& generator = levels_[group.level];
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (std::ranges::none_of(block.columns, [&](const Cells& cells) { return cells.missing(row); })) continue;
        if (has_present_cell(block, row))
          throw RowError(row,
                         "'gan' draws whole rows, and cannot draw some cells given the others; take a density "
                         "that can, such as a mixture of 'mvnormal'");
        const std::vector<double> cells = generator.draw(pass, by_row[row]);
        for (std::size_t c = 0; c < cells.size(); ++c) {
          if (generator.columns[c].is_number) {
            columns[c].numbers[row] = cells[c];
          } else if (!std::isnan(cells[c])) {
            columns[c].codes[row] = static_cast<std::int32_t>(cells[c]);
          }
        }
      }
    }
    return true;
  }

  [[nodiscard]] std::vector<Entry> entries(int /*level*/) const override { return {}; }

  [[nodiscard]] std::string text(int level) const override {
    std::string sizes;
    for (const int size : levels_[level].sizes) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
    return "a generator with layers of " + sizes + " units\n";
  }

 private:
  std::vector<Generator> levels_;
};

class ContestRows final : public KeptRows<double> {
 public:
  explicit ContestRows(const Layout& layout) : KeptRows(layout), layout_(layout) {}

  void estimate(Values& values, Estimate& result) override {
    Workshop& workshop = *result.workshop;
    const Generator blank(layout_.columns, layout_.options);
    fill_empty_levels(result);
    for (int c = 0; c < std::ssize(layout_.columns); ++c) mark_and_fill_gaps(c, result);
    std::vector<Contest> contests;
    for (int level = 0; level < layout_.levels; ++level)
      contests.emplace_back(levels[level], surveyed(blank, levels[level]), layout_.options,
                            Random(workshop.seed(), level));
    train_in_rounds(contests, workshop);

    values[0].numbers.resize(layout_.levels * blank.size());
    for (int level = 0; level < layout_.levels; ++level)
      contests[level].generator().write(std::span(values[0].numbers).subspan(level * blank.size(), blank.size()));
    if (!std::ranges::all_of(values[0].numbers, [](double x) { return std::isfinite(x); }))
      throw ArgumentError("rate", "the training of 'gan' diverged", "lower 'rate'");
  }

 private:
  /// Makes a missing code NaN. A level at which the column is wholly missing gets cells from all levels, at random.
  void mark_and_fill_gaps(int column, Estimate& result) {
    RowSet<double> present{.width = 1};
    std::vector<int> lacking;
    for (int level = 0; level < layout_.levels; ++level) {
      const int before = present.size();
      for (int row = 0; row < levels[level].size(); ++row) {
        double& cell = levels[level][row][column];
        if (layout_.columns[column].kind != Kind::number && cell < 0) cell = missing_number;
        if (std::isnan(cell)) continue;
        present.cells.push_back(cell);
        present.add_weight(levels[level].weights[row]);
      }
      if (present.size() == before) lacking.push_back(level);
    }
    if (present.size() == 0) {
      result.findings.insert({.what = Finding::What::empty_column, .column = column});
      return;
    }
    Random random(result.workshop->seed(), layout_.levels + column);
    for (const int level : lacking) {
      result.findings.insert({.what = Finding::What::no_rows, .column = column, .level = level});
      for (int row = 0; row < levels[level].size(); ++row)
        levels[level][row][column] = present.cells[present.draw(random)];
    }
  }

  [[nodiscard]] Generator surveyed(Generator generator, const RowSet<double>& rows) const {
    for (std::size_t c = 0; c < rows.width; ++c) {
      Generator::Column& column = generator.columns[c];
      Moments moments;
      for (int row = 0; row < rows.size() && column.is_number; ++row) {
        const double x = rows[row][c];
        if (std::isnan(x)) continue;
        const bool is_first = moments.weight() == 0;
        column.lowest = is_first ? x : std::min(column.lowest, x);
        column.highest = is_first ? x : std::max(column.highest, x);
        column.whole = (is_first || column.whole != 0) && x == std::round(x) ? 1 : 0;
        moments.merge({rows.weights[row], x, 0});
      }
      column.mean = moments.mean();
      column.sd = std::sqrt(moments.variance());
      if (!std::isfinite(column.sd))
        throw ArgumentError({}, "the numbers of '" + layout_.columns[c].name + "' are too large to square",
                            "rescale them");
    }
    return generator;
  }

  const Layout& layout_;
};

class Gan final : public Density, public Estimating {
 public:
  [[nodiscard]] Description describe() const override {
    std::vector<Option> options = schedule_options("5000 by default", "0.002 by default");
    options.insert(options.begin(), hidden_option());
    return {.name = "gan",
            .summary = "a generative adversarial network over numbers and categories; it draws rows but has no score",
            .parameters = {{"generator", real, Shape::opaque}},
            .options = options};
  }

  [[nodiscard]] Domain support() const override { return any_domain; }
  [[nodiscard]] bool joint() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<Generators>(layout, values);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& /*values*/,
                                                       const Distribution* /*current*/) const override {
    return std::make_unique<ContestRows>(layout);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Gan)
