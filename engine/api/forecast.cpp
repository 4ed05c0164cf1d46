#include "api/forecast.hpp"

#include <fmt/format.h>

#include "infer/number_answers.hpp"
#include "model/sequences.hpp"

namespace gdm {
namespace {

constexpr double most_forecast_rows = 1e8;

void require_known_inputs(const Model& model, std::int64_t steps) {
  for (const int input : model.inputs()) {
    for (const int id : model.origins(input)) {
      const Variable& origin = model.variables[id];
      const std::int64_t known =
          origin.origin == Variable::Origin::derived ? model.derivations[origin.derivation].shift() : 0;
      if (origin.modelled || known >= steps) continue;
      throw Error(fmt::format(
          "--ahead: '{}' is not known {} ahead; {}", origin.info.name, counted(steps, "step"),
          known > 0 ? fmt::format("forecast at most {}", known)
                    : "add rows that have it, leave their other cells empty, and predict those with --filter"));
    }
  }
}

std::vector<ColumnPtr> predicted_columns(const Model& model, const Frame& frame, int id, Reporter& reporter) {
  if (model.variables[id].info.kind == Kind::number) {
    const NumberPrediction number = predict_number(model, frame, id, Detail::intervals, reporter);
    return {number.mean, number.sd, number.lower, number.upper};
  }
  const ClassProbabilities levels = classify_rows(model, frame, id, reporter);
  std::vector<ColumnPtr> columns = {levels.label};
  for (const int level : model.variables[id].shown_order()) columns.push_back(levels.by_level[level]);
  return columns;
}

}  // namespace

Table forecast(const Model& model, const Frame& past, int target, std::int64_t steps, Reporter& reporter) {
  require_known_inputs(model, steps);
  const std::vector<Range> sequences = sequences_of(past);
  if (static_cast<double>(steps) * static_cast<double>(sequences.size()) > most_forecast_rows)
    throw Error(fmt::format("--ahead: that is more than {:.0f} rows; forecast fewer steps", most_forecast_rows));
  Frame frame = gather_sequences(model, past, sequences, steps);
  frame.filters = true;
  derive_shifts(model, frame);
  std::vector<std::int64_t> future;
  std::vector<std::int64_t> owners;
  const auto ahead = std::make_shared<Column>(ColumnInfo{.name = "ahead"}, steps * std::ssize(sequences));
  for (const Range sequence : sequences_of(frame)) {
    for (std::int64_t step = 1; step <= steps; ++step) {
      ahead->numbers(0)[future.size()] = static_cast<double>(step);
      owners.push_back(sequences[future.size() / steps].begin);
      future.push_back(sequence.end - steps + step - 1);
    }
  }

  Table table{.rows = ahead->rows, .columns = {ahead}};
  if (const std::string name = model.spec->sequence_column(); !name.empty())
    table.columns.insert(table.columns.begin(), gather_rows(*past.data->column(name, Kind::category), owners));
  std::vector<int> asked = {target};
  for (const Factor& factor : model.factors) {
    for (const int child :
         std::ranges::count(factor.parents, target) > 0 && !factor.ignored ? factor.children : std::vector<int>()) {
      if (model.variables[child].info.kind <= Kind::category && std::ranges::count(asked, child) == 0)
        asked.push_back(child);
    }
  }
  Reporter silent;
  for (const int id : asked) {
    const std::vector<ColumnPtr> columns = predicted_columns(model, frame, id, id == target ? reporter : silent);
    constexpr std::size_t most_columns_of_a_child = 21;
    for (const ColumnPtr& column :
         std::span(columns).first(id == target || columns.size() <= most_columns_of_a_child ? columns.size() : 1)) {
      const std::shared_ptr<Column> own = gather_rows(*column, future);
      if (id != target && column != columns[0]) own->info.name = columns[0]->info.name + '_' + own->info.name;
      table.columns.push_back(own);
    }
  }
  return table;
}

}  // namespace gdm
