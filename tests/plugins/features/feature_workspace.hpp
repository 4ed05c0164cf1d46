#pragma once

#include <map>

#include "model/frame.hpp"
#include "support/workspace.hpp"

namespace gdm::test {

using ::testing::ElementsAre;
using ::testing::IsNan;

/// Looks at what a model's last feature or formula makes of a table.
class FeatureWorkspace : public Workspace {
 protected:
  static int output(const Model& model) { return model.derivations.back().outputs[0]; }
  static std::vector<std::string> levels(const Model& model) { return model.variables[output(model)].info.levels; }

  ColumnPtr derived(const Model& model, std::string_view csv) {
    Dataset data = table(csv);
    return read_frame(model, data, {}, false, notes).columns[output(model)];
  }

  /// Numbers, or the codes of a category.
  std::vector<double> values(const Model& model, std::string_view csv) {
    const ColumnPtr column = derived(model, csv);
    std::vector<double> cells(column->rows);
    for (std::int64_t row = 0; row < column->rows; ++row)
      cells[row] = column->info.kind == Kind::number ? column->number(row) : column->code(row);
    return cells;
  }

  /// Each output of a feature that gives several numbers, by its name.
  std::vector<std::pair<std::string, std::vector<double>>> all_values(const Model& model, std::string_view csv) {
    Dataset data = table(csv);
    const Frame frame = read_frame(model, data, {}, false, notes);
    std::vector<std::pair<std::string, std::vector<double>>> all;
    for (const int id : model.derivations.back().outputs) {
      auto& [name, cells] = all.emplace_back(model.variables[id].info.name, frame.rows);
      for (std::int64_t row = 0; row < frame.rows; ++row) cells[row] = frame.columns[id]->number(row);
    }
    return all;
  }

  /// The input that the feature draws for each row's output, if it can. The table must fit in one block.
  std::optional<CellWriter> inverted(const Model& model, std::string_view csv) {
    const ColumnPtr column = derived(model, csv);
    const auto rows = static_cast<int>(column->rows);
    std::vector<Random> by_row;
    for (int row = 0; row < rows; ++row) by_row.emplace_back(1, row);
    CellWriter input{.numbers = std::vector<double>(rows), .texts = std::vector<std::string>(rows)};
    if (!model.derivations.back().transform->invert({.rows = rows, .columns = column->blocks}, by_row, {&input, 1}))
      return std::nullopt;
    return input;
  }

  Model reloaded(const Model& model) {
    Engine::save(model, folder / "m.json");
    return engine.load(folder / "m.json");
  }

  /// The error from loading the model after one replacement in its file.
  std::string error_after_damage(const Model& model, const std::string& from, const std::string& to) {
    Engine::save(model, folder / "m.json");
    std::string text = read_file(folder / "m.json");
    text.replace(text.find(from), from.size(), to);
    return error_of([&] { std::ignore = engine.load(write("m.json", text)); });
  }
};

}  // namespace gdm::test
