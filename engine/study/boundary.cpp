#include "study/boundary.hpp"

#include <fmt/format.h>

#include "infer/answers.hpp"
#include "infer/draws.hpp"

namespace gdm {
namespace {

constexpr int trial_rows = 200;

/// Row 0 has every number as in the first draw, every category at its first level, and no counts. Each later row
/// changes one term.
class Probes {
 public:
  struct Probe {
    int variable;
    int level;  // -1 for a number
    double step;
  };

  Probes(const Model& model, const Frame& draws, const std::vector<int>& variables) : draws_(draws) {
    for (const int id : variables) {
      const Variable& variable = model.variables[id];
      for (int level = variable.info.kind == Kind::category ? 1 : 0; level < variable.levels(); ++level)
        list.push_back({id, level, 1});
      if (variable.info.kind != Kind::number) continue;
      double step = 0;
      for (int row = 0; row < trial_rows; ++row) {
        const double apart = draws.columns[id]->number(row) - draws.columns[id]->number(0);
        if (std::abs(apart) > std::abs(step)) step = apart;
      }
      if (step != 0) list.push_back({id, -1, step});
    }
    frame = blank_frame(model, 1 + std::ssize(list));
    for (const int id : variables) frame.columns[id] = column_of(model.variables[id].info, id);
  }

  /// A term's value in a drawn row, less its value in row 0.
  [[nodiscard]] double change(const Probe& probe, int row) const {
    const Column& column = *draws_.columns[probe.variable];
    if (column.info.kind == Kind::number) return column.number(row) - column.number(0);
    if (column.info.kind == Kind::category) return column.code(row) == probe.level ? 1 : 0;
    const Cells& cells = column.blocks[0];
    const std::span codes(cells.codes + cells.starts[row], cells.codes + cells.starts[row + 1]);
    const auto found = std::ranges::lower_bound(codes, probe.level);
    return found != codes.end() && *found == probe.level ? cells.numbers[&*found - cells.codes] : 0;
  }

  std::vector<Probe> list;
  Frame frame;

 private:
  [[nodiscard]] ColumnPtr column_of(const ColumnInfo& info, int id) const {
    const auto column = std::make_shared<Column>(info, frame.rows);
    CellWriter writer;
    for (std::int64_t block = 0; block < frame.blocks(); ++block) {
      column->prepare(writer, block);
      writer.starts = {0};
      for (int row = 0; row < rows_in_block(frame.rows, block); ++row) {
        const std::int64_t index = block * block_rows + row - 1;
        const bool changed = index >= 0 && list[index].variable == id;
        if (info.kind == Kind::number)
          writer.numbers[row] = draws_.columns[id]->number(0) + (changed ? list[index].step : 0);
        if (info.kind == Kind::category) writer.codes[row] = changed ? list[index].level : 0;
        if (info.kind != Kind::counts) continue;
        if (changed) writer.codes.push_back(list[index].level), writer.numbers.push_back(1);
        writer.starts.push_back(static_cast<std::uint32_t>(writer.codes.size()));
        writer.absent.push_back(0);
      }
      column->store(writer, block);
    }
    return column;
  }

  const Frame& draws_;
};

}  // namespace

std::vector<BoundaryTerm> linear_boundary(const Model& model) {
  const Variable& target = model.variables[model.target];
  if (target.info.kind != Kind::category || !target.parent || !model.inputs().empty()) {
    throw Error("--boundary is for a generative classifier; plain gdm show gives the weights of a predictor");
  }
  std::set<int> variables;
  for (const Factor& factor : model.factors) {
    if (!factor.ignored) variables.insert(factor.children.begin(), factor.children.end());
  }
  std::set<int> hidden;
  std::erase_if(variables, [&](int id) {
    return (id == model.target || model.variables[id].origin == Variable::Origin::latent) && hidden.insert(id).second;
  });
  Reporter silent;
  const dsl::Source no_conditions;
  const Frame draws =
      without(draw_rows(model, blank_frame(model, trial_rows), Evidence(model, no_conditions), 0, silent), hidden);
  const Probes probes(model, draws, {variables.begin(), variables.end()});
  const std::vector<ColumnPtr> probed = score_levels(model, probes.frame, model.target);
  const std::vector<ColumnPtr> drawn = score_levels(model, draws, model.target);

  std::vector<BoundaryTerm> terms;
  const std::vector<int> order = target.shown_order();
  for (const int level : std::span(order).subspan(1)) {
    const auto odds = [&](const std::vector<ColumnPtr>& scores, std::int64_t row) {
      return scores[level]->number(row) - scores[order[0]]->number(row);
    };
    const std::size_t intercept = terms.size();
    terms.push_back({.level = target.info.levels[level], .term = "intercept", .weight = odds(probed, 0)});
    std::vector<double> expected(trial_rows, odds(probed, 0));
    for (std::int64_t i = 0; i < std::ssize(probes.list); ++i) {
      const Probes::Probe& probe = probes.list[i];
      const ColumnInfo& info = model.variables[probe.variable].info;
      const double weight = (odds(probed, i + 1) - odds(probed, 0)) / probe.step;
      terms.push_back({.level = target.info.levels[level],
                       .term = probe.level < 0 ? info.name : info.name + '=' + info.levels[probe.level],
                       .weight = weight});
      if (probe.level < 0) terms[intercept].weight -= weight * draws.columns[probe.variable]->number(0);
      for (int row = 0; row < trial_rows; ++row) expected[row] += weight * probes.change(probe, row);
    }
    for (int row = 0; row < trial_rows; ++row) {
      if (std::abs(expected[row] - odds(drawn, row)) < 1e-7 * (1 + std::abs(expected[row]))) continue;
      throw Error(
          fmt::format("the decision rule for '{}' is not linear, so it has no w and b; it is linear where the levels "
                      "share their spread, "
                      "as with 'shared cov' or 'shared sd', and no level is impossible",
                      target.info.name));
    }
  }
  return terms;
}

}  // namespace gdm
