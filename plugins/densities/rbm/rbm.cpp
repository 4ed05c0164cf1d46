#include <gdm/insight.hpp>
#include <gdm/plugin.hpp>
#include <sstream>

#include "divergence.hpp"
#include "networks/network.hpp"

namespace gdm::plugins {
namespace {

constexpr Effort for_a_fit{.exact_terms = 7e7, .chains = 96, .temperatures = 1000};
constexpr Effort for_a_rough_fit{.chains = 96, .temperatures = 8000};

int hidden_units(const Layout& layout) {
  const double hidden = layout.options.number("hidden", 64);
  if (hidden * static_cast<double>(layout.columns.size()) > 5e7)
    throw ArgumentError("hidden", "this machine would have more than 50 million weights", "take fewer hidden units");
  return static_cast<int>(hidden);
}

/// The machine of one level of the parents.
struct Normalised {
  Machine machine;
  LogSum partition = {};

  [[nodiscard]] double log_density(std::span<const Bit> cells) const {
    return machine.log_sum(cells) - partition.value;
  }

  /// Calls `visit` on each of its numbers, in the order in which they are saved.
  template <class Visit>
  void for_each_number(const Visit& visit) {
    visit(partition.value);
    visit(partition.error);
    for (auto* part : {&machine.visible_biases, &machine.base_biases, &machine.hidden_biases, &machine.weights})
      std::ranges::for_each(*part, visit);
  }
};

/// None if the numbers do not suit the layout.
std::vector<Normalised> read_levels(const Layout& layout, std::span<const double> numbers) {
  const std::size_t visible = layout.columns.size();
  const int hidden = hidden_units(layout);
  if (numbers.size() != layout.levels * (2 + 2 * visible + (visible + 1) * hidden) || !are_weights(numbers)) return {};
  std::vector<Normalised> levels(layout.levels, {Machine(static_cast<int>(visible), hidden)});
  auto next = numbers.begin();
  for (Normalised& level : levels) level.for_each_number([&](double& number) { number = *next++; });
  return levels;
}

class Machines final : public Distribution, public Revealing, public Listing {
 public:
  Machines(const Layout& layout, const Values& values) : levels_(read_levels(layout, values[0].numbers)) {
    if (levels_.empty()) throw ArgumentError({}, "the weights of 'rbm' are damaged", "fit the model again");
    for (const ColumnInfo& column : layout.columns) names_.push_back(column.name);
  }

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    // Draws under a condition repeat one row, whose gaps are slow to sum.
    std::vector<Bit> last_cells;
    int last_level = -1;
    double last = 0;
    for_each_row(block, groups, [&](const Group& group, int row, std::span<const Bit> cells) {
      if (!has_present_cell(block, row)) return;
      if (group.level != last_level || !std::ranges::equal(cells, last_cells)) {
        last = levels_[last_level = group.level].log_density(cells);
        last_cells.assign(cells.begin(), cells.end());
      }
      scores[group.slot][row] += last;
    });
  }

  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    for_each_row(block, groups, [&](const Group& group, int row, std::span<const Bit> cells) {
      const std::vector<Bit> drawn = levels_[group.level].machine.given(cells).draw(by_row[row]);
      for (std::size_t i = 0, next = 0; i < cells.size(); ++i) {
        if (cells[i] < 0) columns[i].codes[row] = drawn[next++] > 0 ? 1 : 0;
      }
    });
    return true;
  }

  [[nodiscard]] std::vector<ColumnInfo> hidden_columns() const override {
    std::vector<ColumnInfo> columns;
    for (int j = 0; j < levels_[0].machine.hidden(); ++j) columns.push_back({.name = unit_name(j)});
    return columns;
  }

  void reveal(const Block& block, Groups groups, std::span<CellWriter> columns) const override {
    for_each_row(block, groups, [&](const Group& group, int row, std::span<const Bit> cells) {
      const std::vector<double> means = levels_[group.level].machine.given(cells).hidden_means();
      for (std::size_t j = 0; j < means.size(); ++j) columns[j].numbers[row] = means[j];
    });
  }

  [[nodiscard]] std::vector<Entry> entries(int level) const override {
    const auto& [machine, partition] = levels_[level];
    std::vector<Entry> entries{{"log_partition", {}, partition.value}, {"log_partition_error", {}, partition.error}};
    for (int i = 0; i < machine.visible(); ++i)
      entries.push_back({"visible_bias", names_[i], machine.visible_biases[i]});
    for (int j = 0; j < machine.hidden(); ++j)
      entries.push_back({"hidden_bias", unit_name(j), machine.hidden_biases[j]});
    for (int i = 0; i < machine.visible(); ++i) {
      for (int j = 0; j < machine.hidden(); ++j)
        entries.push_back({"weight", names_[i] + '*' + unit_name(j), machine.weights_of(i)[j]});
    }
    return entries;
  }

  [[nodiscard]] std::string text(int level) const override {
    const auto& [machine, partition] = levels_[level];
    std::ostringstream text;
    text << machine.visible() << " visible and " << machine.hidden() << " hidden units\n"
         << "log partition function " << partition.value;
    text.precision(2);
    if (partition.error == 0) return text.str() + ", exact\n";
    text << ", with a standard error of " << partition.error << " from annealed importance sampling\n";
    return text.str();
  }

 private:
  static std::string unit_name(int unit) { return "hidden_" + std::to_string(unit + 1); }

  template <class Visit>
  static void for_each_row(const Block& block, Groups groups, const Visit& visit) {
    std::vector<Bit> cells(block.columns.size());
    for (const Group& group : groups) {
      for (int member = 0; member < group.size; ++member) {
        const int row = group.row(member);
        for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<Bit>(block.columns[i].codes[row]);
        visit(group, row, cells);
      }
    }
  }

  std::vector<Normalised> levels_;
  std::vector<std::string> names_;
};

class MachineRows final : public KeptRows<Bit> {
 public:
  explicit MachineRows(const Layout& layout) : KeptRows(layout), layout_(layout) {}

  void estimate(Values& values, Estimate& result) override {
    fill_empty_levels(result);
    Workshop& workshop = *result.workshop;
    const std::vector<Normalised> earlier = read_levels(layout_, values[0].numbers);
    std::vector<Divergence> trainers;
    for (int level = 0; level < layout_.levels; ++level)
      trainers.emplace_back(levels[level], hidden_units(layout_), earlier.empty() ? nullptr : &earlier[level].machine,
                            layout_.options, Random(workshop.seed(), 2 * level));
    train_in_rounds(trainers, workshop);

    std::vector<Normalised> fitted;
    for (const Divergence& trainer : trainers) fitted.push_back({without_absent_levels(trainer.machine())});
    workshop.in_parallel(layout_.levels, [&](int level) {
      Random random(workshop.seed(), 2 * level + 1);
      fitted[level].partition = fitted[level].machine.log_partition(for_a_fit, random);
      if (fitted[level].partition.error > 0.2)
        fitted[level].partition = fitted[level].machine.log_partition(for_a_rough_fit, random);
      if (!earlier.empty() && !is_better(fitted[level], earlier[level], levels[level])) fitted[level] = earlier[level];
    });

    values[0].numbers.clear();
    double error = 0;
    for (Normalised& level : fitted) {
      level.for_each_number([&](double number) { values[0].numbers.push_back(number); });
      error = std::max(error, level.partition.error);
    }
    result.settings["log_partition_error"] = error;
    // The error of a mean of weights stops at 1, where one chain has all the weight.
    if (error > 0.5)
      workshop.note(
          "the partition function of 'rbm' rests on few chains, so its scores may be too high by more than "
          "their error; raise 'decay', or take fewer hidden units");
  }

 private:
  /// A column with one level has no later one to turn on.
  [[nodiscard]] Machine without_absent_levels(Machine machine) const {
    for (int i = 0; i < machine.visible(); ++i) {
      if (layout_.columns[i].levels.size() > 1) continue;
      machine.visible_biases[i] = machine.base_biases[i] = -50;
      std::fill_n(machine.weights.begin() + static_cast<std::ptrdiff_t>(i) * machine.hidden(), machine.hidden(), 0.0);
    }
    return machine;
  }

  /// Training is noisy, so EM would never settle if each step took its result. It must gain clearly.
  static bool is_better(const Normalised& later, const Normalised& earlier, const RowSet<Bit>& rows) {
    double gain = 0;
    for (int row = 0; row < rows.size(); ++row)
      gain += rows.weights[row] * (later.log_density(rows[row]) - earlier.log_density(rows[row]));
    return gain / rows.weight() > 0.01 + 2 * std::hypot(later.partition.error, earlier.partition.error);
  }

  const Layout& layout_;
};

class Rbm final : public Density, public Estimating {
 public:
  [[nodiscard]] Description describe() const override {
    std::vector<Option> options = schedule_options("by default from 2000 to 20000, by the rows", "0.02 by default");
    options.insert(options.begin(), {.name = "hidden",
                                     .type = Option::Type::whole,
                                     .summary = "the hidden units; 64 by default",
                                     .lowest = 1,
                                     .highest = 1e5});
    options.push_back(
        {.name = "decay", .summary = "the precision of a normal prior on each weight; 1 by default", .highest = 1e9});
    return {.name = "rbm",
            .summary = "a restricted Boltzmann machine over columns of two levels",
            .parameters = {{"machine", real, Shape::opaque}},
            .options = options};
  }

  [[nodiscard]] Domain support() const override { return binary; }
  [[nodiscard]] bool joint() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<Machines>(layout, values);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& /*values*/,
                                                       const Distribution* /*current*/) const override {
    return std::make_unique<MachineRows>(layout);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Rbm)
