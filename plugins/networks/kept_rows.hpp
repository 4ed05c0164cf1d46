#pragma once

// What `rbm` and `gan` share: they keep their rows, and train one model for each level on batches drawn from them.

#include <gdm/workshop.hpp>

#include "../densities/running_sums.hpp"

namespace gdm::plugins {

template <class Cell>
struct RowSet {
  [[nodiscard]] int size() const { return static_cast<int>(weights.size()); }
  [[nodiscard]] double weight() const { return running_weights.empty() ? 0 : running_weights.back(); }
  [[nodiscard]] std::span<const Cell> operator[](std::size_t row) const { return {&cells[row * width], width}; }
  [[nodiscard]] std::span<Cell> operator[](std::size_t row) { return {&cells[row * width], width}; }
  /// A row's index, in proportion to its weight.
  [[nodiscard]] int draw(Random& random) const { return draw_index(running_weights, random); }

  void add_weight(double weight_of_row) {
    running_weights.push_back(weight() + weight_of_row);
    weights.push_back(weight_of_row);
  }

  void append(const RowSet& later) {
    cells.insert(cells.end(), later.cells.begin(), later.cells.end());
    for (const double each : later.weights) add_weight(each);
  }

  std::size_t width = 0;
  std::vector<Cell> cells = {};
  std::vector<double> weights = {};
  std::vector<double> running_weights = {};
};

inline bool has_present_cell(const Block& block, int row) {
  return std::ranges::any_of(block.columns, [&](const Cells& cells) { return !cells.missing(row); });
}

/// Keeps each number and each code as a `Cell`.
template <class Cell>
class KeptRows : public Statistics {
 public:
  explicit KeptRows(const Layout& layout) : levels(layout.levels, {.width = layout.columns.size()}) {}

  void add(const Block& block, Groups groups) final {
    for (const Group& group : groups) {
      RowSet<Cell>& kept = levels[group.level];
      std::vector<int> rows;
      for (int i = 0; i < group.size; ++i) {
        if (group.weight(group.row(i)) > 0 && has_present_cell(block, group.row(i))) rows.push_back(group.row(i));
      }
      std::size_t first = kept.cells.size();
      kept.cells.resize(first + rows.size() * kept.width);
      for (const Cells& cells : block.columns) {
        for (std::size_t at = first++; const int row : rows) {
          kept.cells[at] = static_cast<Cell>(cells.numbers != nullptr ? cells.numbers[row] : cells.codes[row]);
          at += kept.width;
        }
      }
      for (const int row : rows) kept.add_weight(group.weight(row));
    }
  }

  void merge(Statistics& later) final {
    for (std::size_t level = 0; level < levels.size(); ++level)
      levels[level].append(static_cast<KeptRows&>(later).levels[level]);
  }

 protected:
  /// Gives the rows of all levels to each level that has none.
  void fill_empty_levels(Estimate& result) {
    if (std::ranges::all_of(levels, &RowSet<Cell>::size)) return;
    RowSet<Cell> all{.width = levels[0].width};
    for (const RowSet<Cell>& rows : levels) all.append(rows);
    if (all.size() == 0) throw ArgumentError({}, "every cell of its columns is missing", "check the columns");
    for (int level = 0; level < std::ssize(levels); ++level) {
      if (levels[level].size() > 0) continue;
      levels[level] = all;
      result.findings.insert({.what = Finding::What::no_rows, .level = level});
    }
  }

  std::vector<RowSet<Cell>> levels;
};

inline std::vector<Option> schedule_options(const std::string& usual_steps, const std::string& usual_rate) {
  return {{.name = "steps",
           .type = Option::Type::whole,
           .summary = "the batches to train on; " + usual_steps,
           .lowest = 1,
           .highest = 1e9},
          {.name = "rate",
           .summary = "Adam's rate at first, from which it falls to 0; " + usual_rate,
           .lowest = 1e-9,
           .highest = 1}};
}

/// Trains the levels side by side, in rounds that the user can watch and stop. A trainer has `steps`, `step(done)` for
/// the share of them that is done, and `loss()`.
template <class Trainer>
void train_in_rounds(std::vector<Trainer>& trainers, Workshop& workshop) {
  constexpr std::int64_t rounds = 20;
  for (std::int64_t round = 0; round < rounds; ++round) {
    workshop.in_parallel(static_cast<int>(trainers.size()), [&](int level) {
      Trainer& trainer = trainers[level];
      for (std::int64_t i = trainer.steps * round / rounds; i < trainer.steps * (round + 1) / rounds; ++i)
        trainer.step(static_cast<float>(i) / static_cast<float>(trainer.steps));
    });
    double loss = 0;
    for (Trainer& trainer : trainers) loss += trainer.loss();
    if (!workshop.proceed(loss)) return workshop.finish(Termination::stopped);
  }
}

}  // namespace gdm::plugins
