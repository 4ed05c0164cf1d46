#include "infer/draws.hpp"

#include <fmt/format.h>

#include <gdm/panel_store.hpp>
#include <gdm/softmax.hpp>
#include <numeric>

#include "data/progress.hpp"
#include "infer/elimination.hpp"
#include "infer/hidden_inputs.hpp"
#include "infer/sequence_draws.hpp"

namespace gdm {
namespace {

std::array<Random, block_rows> randoms_for(std::uint64_t seed, std::int64_t block) {
  std::array<Random, block_rows> randoms;
  for (int row = 0; row < block_rows; ++row) randoms[row] = Random(seed, block * block_rows + row);
  return randoms;
}

/// By variable: whether it is missing and must wait for an input that is still to be drawn, or for a parent that must.
std::vector<bool> waiting_variables(const Model& model, const Frame& frame) {
  std::vector<bool> waits(model.variables.size());
  if (std::ranges::none_of(model.factors, &Factor::is_regression)) return waits;
  const auto is_undrawn = [&](int id) {
    return model.variables[id].modelled && frame.columns[id]->missing > 0 &&
           !model.factors[model.factors_of(id).at(0)].ignored;
  };
  for (const int id : model.order) {
    for (const int f : is_undrawn(id) ? model.factors_of(id) : std::vector<int>()) {
      const Factor& factor = model.factors[f];
      waits[id] = waits[id] || std::ranges::any_of(factor.parents, [&](int parent) { return waits[parent]; }) ||
                  std::ranges::any_of(factor.inputs,
                                      [&](int input) { return std::ranges::any_of(model.origins(input), is_undrawn); });
    }
  }
  return waits;
}

/// What all threads share: the factors to draw from now, with parents first.
struct DrawPlan {
  struct Step {
    const Factor* factor;
    std::shared_ptr<const Distribution> distribution;
    Plan::Grouping grouping;
    Region region;
  };

  DrawPlan(const Model& model, const Frame& frame, const Evidence& evidence) {
    std::vector<int> rank(model.order.size());
    for (int i = 0; i < std::ssize(rank); ++i) rank[model.order[i]] = i;
    Plan observed(model, {}, {});
    observed.index(model);
    const std::vector<bool> waits = waiting_variables(model, frame);
    is_last = std::ranges::none_of(waits, std::identity());
    for (std::size_t f = 0; f < model.factors.size(); ++f) {
      const Factor& factor = model.factors[f];
      if (std::ranges::none_of(factor.children, [&](int id) { return frame.columns[id]->missing > 0 && !waits[id]; }))
        continue;
      steps.push_back({.factor = &factor,
                       .distribution = completed_distribution(model, factor),
                       .grouping = observed.groupings[observed.uses[f].grouping],
                       .region = evidence.region(factor)});
      for (const int id : factor.children) {
        if (!columns.contains(id)) columns[id] = std::make_shared<Column>(model.variables[id].info, frame.rows, arena);
      }
    }
    std::ranges::stable_sort(steps, {}, [&](const Step& step) { return rank[step.factor->children[0]]; });
  }

  std::vector<Step> steps;
  bool is_last = true;
  std::shared_ptr<Arena> arena = std::make_shared<Arena>();
  std::map<int, std::shared_ptr<Column>> columns;
};

/// Hidden categories above the evidence come from their posterior; all else follows from its parents.
class Drawer {
 public:
  Drawer(const Model& model, const Frame& frame, const Question& question, const DrawPlan& plan)
      : model_(model),
        frame_(frame),
        plan_(plan),
        inference_(model, frame, question),
        writers_(model.variables.size()),
        codes_(model.variables.size()) {}

  void draw(std::int64_t block, std::uint64_t seed) {
    block_ = block;
    rows_ = rows_in_block(frame_.rows, block);
    randoms_ = randoms_for(seed, block);
    for (std::size_t id = 0; id < writers_.size(); ++id) {
      const Column& column = *frame_.columns[id];
      column.prepare(writers_[id], block);
      if (column.info.kind == Kind::number)
        std::copy_n(column.blocks[block].numbers, rows_, writers_[id].numbers.begin());
      if (column.info.kind == Kind::category)
        std::copy_n(column.blocks[block].codes, rows_, writers_[id].codes.begin());
    }
    inference_.run(block, [&] {
      const std::span scores(inference_.log_density(), inference_.rows());
      if (const auto row = std::ranges::find(scores, -infinity); row != scores.end()) {
        throw Error(fmt::format(
            "{}what is given is impossible under the model, so there is nothing to draw",
            frame_.data != nullptr ? frame_.place(inference_.row(static_cast<int>(row - scores.begin()))) + ": " : ""));
      }
      inference_.draw_hidden(randoms_, writers_);
    });
    for (const DrawPlan::Step& step : plan_.steps) step.factor->ignored ? fill_constants(*step.factor) : draw(step);
    for (const auto& [id, column] : plan_.columns) column->store(writers_[id], block);
  }

 private:
  void fill_constants(const Factor& factor) {
    for (const int id : factor.children) {
      const Variable& variable = model_.variables[id];
      if (variable.extent.lowest == variable.extent.highest)
        std::ranges::fill(writers_[id].numbers, variable.extent.lowest);
      const auto only = std::ranges::find(variable.shares, 1.0);
      if (only != variable.shares.end()) std::ranges::fill(writers_[id].codes, only - variable.shares.begin());
      if (variable.info.kind != Kind::counts) continue;
      writers_[id].starts.assign(rows_ + 1, 0);
      writers_[id].absent.assign(rows_, 1);
    }
  }

  void draw(const DrawPlan::Step& step) {
    const Factor& factor = *step.factor;
    for (const int parent : factor.parents) {
      // A parent without a line that is unknown here, and that no evidence depends on, follows its training shares.
      const std::vector<double>& shares = model_.variables[parent].shares;
      for (int row = 0; row < rows_ && !model_.variables[parent].modelled; ++row) {
        if (writers_[parent].codes[row] >= 0) continue;
        writers_[parent].codes[row] = draw_level({.data = const_cast<double*>(shares.data()), .stride = 1},
                                                 static_cast<int>(shares.size()), 0, randoms_[row]);
      }
      codes_[parent] = writers_[parent].codes.data();
    }
    groups_.divide(step.grouping, codes_, rows_);
    if (!step.region.empty()) draw_within_region(step);

    // The plugin reads the cells as they were while it writes the new ones.
    std::vector<CellWriter> written;
    std::vector<Cells> cells;
    for (const int id : factor.children) {
      const CellWriter& before = writers_[id];
      written.push_back(before);
      Cells view = frame_.columns[id]->blocks[block_];
      if (!before.numbers.empty() && view.starts == nullptr) view.numbers = before.numbers.data();
      if (!before.codes.empty() && view.starts == nullptr) view.codes = before.codes.data();
      cells.push_back(view);
    }
    for (const int id : factor.inputs) cells.push_back(frame_.columns[id]->blocks[block_]);
    const Block block{.rows = rows_, .columns = cells};
    if (cells[0].starts != nullptr && !factor.level_of.empty())
      throw Error("counts with a line for a single level cannot be drawn; give them one line");
    if (!step.distribution->sample(block, groups_.groups, randoms_, written)) draw_from_table(step, block, written[0]);
    for (std::size_t c = 0; c < written.size(); ++c) writers_[factor.children[c]] = std::move(written[c]);
  }

  void draw_within_region(const DrawPlan::Step& step) {
    const std::vector<int>& children = step.factor->children;
    for (const Group& group : groups_.groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        std::vector<double> cells;
        for (const int id : children) cells.push_back(writers_[id].numbers[row]);
        std::vector<Cells> inputs;
        for (const int id : step.factor->inputs) inputs.push_back(frame_.columns[id]->blocks[block_].from(row));
        cells =
            RowMeasure(*step.factor, *step.distribution, group.level, cells, inputs).draw(step.region, randoms_[row]);
        for (std::size_t c = 0; c < cells.size(); ++c) writers_[children[c]].numbers[row] = cells[c];
      }
    }
  }

  void draw_from_table(const DrawPlan::Step& step, const Block& block, CellWriter& out) {
    const auto* tabulated = dynamic_cast<const Tabulated*>(step.distribution.get());
    if (tabulated == nullptr) throw Error(fmt::format("'{}' cannot draw rows", step.factor->density().name()));
    const int levels = model_.variables[step.factor->children[0]].levels();
    PanelStore store(levels + 1);
    const Panel table = store.panel();
    tabulated->tabulate(block, groups_.groups, table);
    softmax(table, levels, rows_, table, table[levels]);
    for (const Group& group : groups_.groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (out.codes[row] < 0) out.codes[row] = draw_level(table, levels, row, randoms_[row]);
      }
    }
  }

  const Model& model_;
  const Frame& frame_;
  const DrawPlan& plan_;
  Inference inference_;
  std::vector<CellWriter> writers_;
  std::vector<const std::int32_t*> codes_;
  RowGroups groups_;
  std::array<Random, block_rows> randoms_;
  std::int64_t block_ = 0;
  int rows_ = 0;
};

Frame draw_independent_rows(const Model& model, Frame frame, const Evidence& evidence, const Question& question,
                            std::uint64_t seed, Reporter& reporter) {
  frame = HiddenInputs(model, question).draw(std::move(frame), seed);
  // What regressions compute from drawn variables is worked out between stages.
  for (std::size_t stage = 0; stage < model.variables.size(); ++stage) {
    const DrawPlan plan(model, frame, evidence);
    PassProgress progress(reporter, "drawing", frame.blocks());
    for_blocks(frame.blocks(), [&](Range range) {
      Drawer drawer(model, frame, question, plan);
      for (std::int64_t block = range.begin; block < range.end; ++block) {
        drawer.draw(block, stage == 0 ? seed : Random(~seed, stage)());
        progress.finish_block();
      }
    });
    std::set<int> drawn;
    for (const auto& [id, column] : plan.columns) {
      column->count_missing();
      frame.columns[id] = column;
      drawn.insert(id);
    }
    if (plan.is_last) break;
    derive_inputs(model, drawn, frame);
  }
  return frame;
}

}  // namespace

Frame draw_rows(const Model& model, Frame frame, const Evidence& evidence, std::uint64_t seed, Reporter& reporter) {
  if (evidence.contradictory()) throw Error("the conditions contradict each other, so there is nothing to draw");
  Question question = evidence.apply(frame);
  question.goal = Question::Goal::density;
  const DrawRows draw = [&](Frame rows, const Question& asked, std::uint64_t own) {
    rows.starts = nullptr;
    return draw_independent_rows(model, std::move(rows), evidence, asked, own, reporter);
  };
  return model.spec->sequence != nullptr ? draw_sequences(model, std::move(frame), question, seed, draw)
                                         : draw(std::move(frame), question, seed);
}

std::pair<int, ColumnPtr> invert_features(const Model& model, int variable, ColumnPtr column, std::uint64_t seed) {
  if (model.variables[variable].origin != Variable::Origin::derived) return {variable, column};
  const Derivation& derivation = model.derivations[model.variables[variable].derivation];
  if (derivation.inputs.size() != 1 || derivation.outputs.size() != 1 || !derivation.transform)
    return {variable, column};
  const auto input = std::make_shared<Column>(model.variables[derivation.inputs[0]].info, column->rows);
  std::atomic<bool> inverted = true;
  for_blocks(blocks_for(column->rows), [&](Range range) {
    CellWriter writer;
    for (std::int64_t block = range.begin; block < range.end && inverted; ++block) {
      input->prepare(writer, block);
      auto randoms = randoms_for(Random(seed, ~static_cast<std::uint64_t>(variable))(), block);
      const Block outputs{.rows = rows_in_block(column->rows, block), .columns = {&column->blocks[block], 1}};
      derivation.transform->invert(outputs, randoms, {&writer, 1}) ? input->store(writer, block)
                                                                   : void(inverted = false);
    }
  });
  if (!inverted) return {variable, column};
  input->count_missing();
  return invert_features(model, derivation.inputs[0], input, seed);
}

}  // namespace gdm
