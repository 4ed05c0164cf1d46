#include "api/draws_table.hpp"

#include "model/family.hpp"
#include "model/parameters.hpp"
#include "model/posterior.hpp"

namespace gdm {

Table draws_table(const Model& model, std::uint64_t seed) {
  constexpr int draws_from_exact = 4000;
  const bool is_exact =
      std::ranges::any_of(model.factors, [](const Factor& factor) { return !factor.solution.empty(); });
  if (!is_exact && model.record.draws == 0)
    throw Error(
        "this fit is a point estimate, so it has no draws; add a line such as fit nuts() to the model, and fit it "
        "again");
  Table table{.rows = is_exact ? draws_from_exact : model.record.draws, .columns = {}};
  const auto arena = std::make_shared<Arena>();
  const auto add_column = [&](std::string name) {
    const auto column = std::make_shared<Column>(ColumnInfo{.name = std::move(name)}, table.rows, arena);
    table.columns.push_back(column);
    return column->numbers(0);
  };
  const std::array counters = {add_column(".chain"), add_column(".iteration"), add_column(".draw")};
  const std::int64_t length = table.rows / std::max(model.record.chains, 1);
  for (std::int64_t draw = 0; draw < table.rows; ++draw) {
    const std::array numbers = {draw / length, draw % length, draw};
    for (std::size_t c = 0; c < counters.size(); ++c) counters[c][draw] = static_cast<double>(numbers[c] + 1);
  }

  for (const Factor& factor : model.factors) {
    if (!factor.draws && factor.solution.empty()) continue;
    std::vector<double*> columns(unknowns_of(factor).size());
    for (const ParameterRow& row : parameter_rows(model, factor)) {
      if (row.unknown) columns[*row.unknown] = add_column(row.name());
    }
    std::int64_t draw = 0;
    const auto write = [&](const std::vector<double>& unknowns) {
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i][draw] = unknowns.at(i);
      ++draw;
    };
    if (factor.draws) for_each_draw(model, factor, [&](const Factor& drawn) { write(unknowns_of(drawn)); });
    const std::unique_ptr<SolvedFamily> solved = factor.draws ? nullptr : solved_family(model, factor);
    for (std::vector<double> unknowns(columns.size()); draw < table.rows; write(unknowns)) {
      Random random(seed, draw * std::ssize(model.factors) + (&factor - model.factors.data()));
      solved->draw(random, unknowns);
    }
  }
  return table;
}

}  // namespace gdm
