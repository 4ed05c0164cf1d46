#include "infer/hidden_inputs.hpp"

#include <fmt/format.h>

#include <numeric>

namespace gdm {
namespace {

constexpr double most_scores = 1e6;  // for one row
constexpr double most_nodes = 2e8;   // of all rows, times the variables

/// The given rows, with a variable set to `values` where they are not NaN, and what follows from it. Adds to
/// `undefined` the rows where something does not.
Frame rows_with(const Model& model, const Frame& frame, std::span<const std::int64_t> rows, int variable,
                std::span<const double> values, std::vector<std::int64_t>* undefined) {
  Frame result = gather_rows(frame, rows);
  const std::shared_ptr<Column> column = gather_rows(*frame.columns[variable], rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (std::isnan(values[row])) continue;
    column->info.kind == Kind::number ? void(column->numbers(0)[row] = values[row])
                                      : void(column->codes(0)[row] = static_cast<std::int32_t>(values[row]));
  }
  column->count_missing();
  result.columns[variable] = column;
  derive_inputs(model, {variable}, result, undefined);
  return result;
}

}  // namespace

HiddenInputs::HiddenInputs(const Model& model, Question question) : model_(model), question_(std::move(question)) {
  for (const Factor& factor : model.factors) {
    for (const int input : factor.inputs) {
      if (!model.variables[input].modelled && model.variables[input].origin == Variable::Origin::table) continue;
      for (const int id : model.origins(input)) {
        if (!model.variables[id].modelled || model.factors[model.factors_of(id).at(0)].ignored) continue;
        fed_.resize(model.variables.size());
        fed_[id].insert(factor.children.begin(), factor.children.end());
      }
    }
  }
  if (fed_.empty()) return;
  std::ranges::copy_if(model.order, std::back_inserter(inputs_), [&](int id) { return !fed_[id].empty(); });
  below_ = fed_;
  for (const Factor& factor : model.factors) {
    for (const int parent : factor.parents) below_[parent].insert(factor.children.begin(), factor.children.end());
  }
  for (const int id : inputs_) territories_[id] = territory_of(id);
  question_.goal = Question::Goal::density;
  question_.need = Need::absolute;
  question_.weighted = false;
  question_.checks_scores = false;
}

Territory HiddenInputs::territory_of(int variable) const {
  const Variable& known = model_.variables[variable];
  const std::vector<int> factors = model_.factors_of(variable);
  Territory territory{
      .support = model_.factors[factors[0]].density()->support(), .levels = known.levels(), .usual = {}};
  if (question_.intervals.contains(variable)) territory.allowed = question_.intervals.at(variable);
  if (known.info.kind != Kind::number) return territory;
  Extent extent = known.extent;
  const Frame blank = blank_frame(model_, 1);
  for (const int f : factors) {
    const Factor& factor = model_.factors[f];
    if (factor.density()->support() != territory.support) territory.support = real;
    if (!factor.distribution) continue;
    std::vector<Cells> cells;
    for (const auto* ids : {&factor.children, &factor.inputs}) {
      for (const int id : *ids) cells.push_back(blank.columns[id]->blocks[0]);
    }
    const auto column = static_cast<int>(std::ranges::find(factor.children, variable) - factor.children.begin());
    for (int level = 0; level < std::min(factor.layout.levels, 64); ++level) {
      const Group group{.level = level, .size = 1};
      double mean = missing_number;
      double variance = missing_number;
      factor.distribution->moments({.rows = 1, .columns = cells}, column, {&group, 1}, {.data = &mean},
                                   {.data = &variance});
      const std::array ends = {mean - 3 * std::sqrt(variance), mean + 3 * std::sqrt(variance)};
      if (std::isfinite(ends[0] + ends[1])) extent.add(ends.data(), 2);
    }
  }
  territory.usual = extent.lowest < extent.highest ? Bounds{extent.lowest, extent.highest} : Bounds{0, 1};
  return territory;
}

std::vector<std::vector<bool>> HiddenInputs::has_effects(const Frame& frame) const {
  std::set<int> asked = question_.wanted;
  for (const std::vector<int>& scope : question_.asked) asked.insert(scope.begin(), scope.end());
  for (const auto& tilt : question_.variable_tilts) asked.insert(tilt.first);
  for (const auto& bounds : question_.intervals) asked.insert(bounds.first);
  std::vector<std::vector<bool>> counts(model_.variables.size());
  for (auto id = model_.order.rbegin(); id != model_.order.rend(); ++id) {
    if (!model_.variables[*id].modelled) continue;
    const Column& column = *frame.columns[*id];
    counts[*id].assign(frame.rows, true);
    for (std::int64_t row = 0; row < frame.rows && column.missing > 0 && !asked.contains(*id); ++row)
      counts[*id][row] =
          !column.is_missing(row) || std::ranges::any_of(below_[*id], [&](int child) { return counts[child][row]; });
  }
  return counts;
}

std::vector<std::int64_t> HiddenInputs::rows_hiding(const Frame& frame, int variable) const {
  std::vector<std::int64_t> rows;
  if (!territories_.contains(variable) || frame.columns[variable]->missing == 0) return rows;
  const std::vector<std::vector<bool>> counts = has_effects(frame);
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    if (frame.columns[variable]->is_missing(row) &&
        std::ranges::any_of(fed_[variable], [&](int child) { return counts[child][row]; }))
      rows.push_back(row);
  }
  return rows;
}

bool HiddenInputs::any(const Frame& frame) const {
  return std::ranges::any_of(inputs_, [&](int id) { return !rows_hiding(frame, id).empty(); });
}

std::vector<double> HiddenInputs::scores(const Frame& frame, double cost) const {
  std::vector<double> result(frame.rows, missing_number);
  for (const int id : inputs_) {
    std::vector<std::int64_t> rows = rows_hiding(frame, id);
    std::erase_if(rows, [&](std::int64_t row) { return !std::isnan(result[row]); });
    for_grids(frame, id, rows, {.cost = cost},
              [&](std::int64_t row, const NumberGrid& grid) { result[row] = grid.log_mass(); });
  }
  if (std::ranges::none_of(result, [](double score) { return std::isnan(score); })) return result;
  for_blocks(frame.blocks(), [&](Range range) {
    Inference inference(model_, frame, question_);
    for (std::int64_t block = range.begin; block < range.end; ++block) {
      inference.run(block, [&] {
        for (int row = 0; row < inference.rows(); ++row) {
          double& score = result[inference.row(row)];
          // A node far out can make a density overflow.
          if (std::isnan(score))
            score = inference.log_density()[row] < infinity ? inference.log_density()[row] : -infinity;
        }
      });
    }
  });
  return result;
}

void HiddenInputs::for_grids(const Frame& frame, int variable, std::span<const std::int64_t> rows, Effort effort,
                             const Visit& visit) const {
  const double cost = effort.cost;
  constexpr std::int64_t together = 128;
  if (!rows.empty() && model_.ties_rows() && question_.scores_chains) {
    throw Error(
        fmt::format("{}: '{}' is missing, and integrating an input out along a sequence is intractable; fill it in, or "
                    "remove its '~' line",
                    frame.place(rows[0]), model_.variables[variable].info.name));
  }
  const auto settle = [&](std::span<const std::int64_t> own) {
    std::vector<std::unique_ptr<NumberGrid>> grids(own.size());
    for (auto& grid : grids) grid = make_grid(territories_.at(variable), effort.with_quantiles);
    while (true) {
      std::vector<std::int64_t> owners;
      std::vector<double> values;
      double own_cost = 1;
      for (std::size_t i = 0; i < grids.size(); ++i) {
        owners.insert(owners.end(), grids[i]->wanted().size(), own[i]);
        std::ranges::copy(grids[i]->wanted(), std::back_inserter(values));
        own_cost = std::max(own_cost, grids[i]->cost());
        if (cost * own_cost <= most_scores) continue;
        throw Error(
            fmt::format("{}: integrating over '{}' and this row's other missing inputs is intractable; fill in some of "
                        "them, or remove "
                        "their '~' lines so that they take the training mean",
                        frame.place(own[i]), model_.variables[variable].info.name));
      }
      if (owners.empty()) break;
      std::vector<std::int64_t> undefined;
      std::vector<double> log_densities =
          scores(rows_with(model_, frame, owners, variable, values, &undefined), cost * own_cost);
      for (const std::int64_t node : undefined) log_densities[node] = -infinity;
      std::span<const double> rest = log_densities;
      for (auto& grid : grids) {
        const std::size_t size = grid->wanted().size();
        if (auto other = size > 0 ? grid->take(rest.first(size)) : nullptr) grid = std::move(other);
        rest = rest.subspan(size);
      }
    }
    for (std::size_t i = 0; i < grids.size(); ++i) visit(own[i], *grids[i]);
  };
  const auto map = [&](Range range) {
    for (std::int64_t first = range.begin * together; first < range.end * together; first += together)
      settle(rows.subspan(first, std::min(together, std::ssize(rows) - first)));
    return true;
  };
  reduce_blocks({.begin = 0, .end = (std::ssize(rows) + together - 1) / together}, map, [](bool, bool) {},
                {.fewest_blocks = 1});
}

HiddenInputs::Nodes HiddenInputs::expand(const Frame& frame, bool fine) const {
  Nodes nodes{
      .frame = frame, .owners = std::vector<std::int64_t>(frame.rows), .shares = std::vector<double>(frame.rows, 1)};
  nodes.frame.weights = nullptr;
  std::iota(nodes.owners.begin(), nodes.owners.end(), 0);
  std::vector<int> gaps(frame.rows);
  for (const int id : inputs_) {
    for (const std::int64_t row : rows_hiding(frame, id)) ++gaps[row];
  }
  for (const int id : inputs_) {
    const std::vector<std::int64_t> hiding = rows_hiding(nodes.frame, id);
    if (hiding.empty()) continue;
    std::vector<std::vector<NumberGrid::Node>> found(nodes.frame.rows, {{.x = missing_number, .share = 1}});
    for_grids(nodes.frame, id, hiding, {.with_quantiles = fine}, [&](std::int64_t row, const NumberGrid& grid) {
      const int at_least = fine ? static_cast<int>(std::min(400.0, std::pow(4000, 1.0 / gaps[nodes.owners[row]]))) : 0;
      found[row] = grid.log_mass() > -infinity ? grid.nodes(at_least) : std::vector<NumberGrid::Node>();
    });
    Nodes next;
    std::vector<std::int64_t> rows;
    std::vector<double> values;
    for (std::int64_t row = 0; row < nodes.frame.rows; ++row) {
      for (const NumberGrid::Node node : found[row]) {
        rows.push_back(row);
        values.push_back(node.x);
        next.owners.push_back(nodes.owners[row]);
        next.shares.push_back(nodes.shares[row] * node.share);
      }
      if (static_cast<double>(rows.size() * model_.variables.size()) <= most_nodes) continue;
      throw Error(
          fmt::format("integrating over the missing cells of '{}' is intractable for so many rows; fill them in, or "
                      "remove its '~' line",
                      model_.variables[id].info.name));
    }
    std::vector<std::int64_t> undefined;
    next.frame = rows_with(model_, nodes.frame, rows, id, values, &undefined);
    for (const std::int64_t node : undefined) next.shares[node] = 0;
    nodes = std::move(next);
  }
  return nodes;
}

Frame HiddenInputs::draw(Frame frame, std::uint64_t seed) const {
  for (const int id : inputs_) {
    const std::vector<std::int64_t> hiding = rows_hiding(frame, id);
    if (hiding.empty()) continue;
    std::vector<double> values(frame.rows, missing_number);
    for_grids(frame, id, hiding, [&](std::int64_t row, const NumberGrid& grid) {
      if (grid.log_mass() == -infinity)
        throw Error("what is given is impossible under the model, so there is nothing to draw");
      values[row] = grid.quantile(Random(Random(seed, id)(), row).uniform());
    });
    std::vector<std::int64_t> all(frame.rows);
    std::iota(all.begin(), all.end(), 0);
    frame = rows_with(model_, frame, all, id, values, nullptr);
  }
  return frame;
}

bool hides_inputs(const Model& model, const Frame& frame) { return HiddenInputs(model).any(frame); }

CompletedRows complete_inputs(const Model& model, const Frame& frame) {
  const HiddenInputs inputs(model);
  CompletedRows completed;
  const std::vector<double> scores = inputs.scores(frame);
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    if (scores[row] == -infinity)
      throw Error(fmt::format(
          "{}: this row is impossible whatever its missing inputs are; correct it, or change the fixed values",
          frame.place(row)));
    completed.log_likelihood += frame.weight(row) * scores[row];
  }
  HiddenInputs::Nodes nodes = inputs.expand(frame, false);
  const auto weights = std::make_shared<Column>(ColumnInfo(), nodes.frame.rows);
  for (std::int64_t node = 0; node < nodes.frame.rows; ++node)
    weights->numbers(0)[node] = nodes.shares[node] * frame.weight(nodes.owners[node]);
  completed.frame = std::move(nodes.frame);
  completed.frame.weights = weights;
  return completed;
}

}  // namespace gdm
