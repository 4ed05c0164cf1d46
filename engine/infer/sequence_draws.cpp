#include "infer/sequence_draws.hpp"

#include <fmt/format.h>

#include <numeric>

#include "infer/inference.hpp"
#include "model/sequences.hpp"

namespace gdm {
namespace {

std::shared_ptr<Column> copy_of(const Column& column) {
  std::vector<std::int64_t> rows(column.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return gather_rows(column, rows);
}

void draw_roots(const Model& model, Frame& frame, Question question, std::uint64_t seed) {
  question.path = Question::Path::drawn;
  question.seed = ~seed;
  std::map<int, std::shared_ptr<Column>> columns;
  for (const int root : std::vector(SequencePosterior(model, frame, question).roots()))
    columns[root] = copy_of(*frame.columns[root]);
  if (columns.empty()) return;
  for_blocks(frame.blocks(), [&](Range range) {
    Inference inference(model, frame, question);
    for (std::int64_t block = range.begin; block < range.end; ++block) {
      inference.run(block, [&] {
        for (int row = 0; row < inference.rows(); ++row) {
          if (inference.log_density()[row] == -infinity)
            throw Error("what is given is impossible under the model, so there is nothing to draw");
          for (const auto& [id, column] : columns)
            column->codes(0)[inference.row(row)] = inference.level_on_path(id, row);
        }
      });
    }
  });
  std::set<int> drawn;
  for (const auto& [id, column] : columns) {
    column->count_missing();
    frame.columns[id] = column;
    drawn.insert(id);
  }
  derive_inputs(model, drawn, frame);
}

/// How far back rows look at cells that are still to be drawn.
std::int64_t memory_of(const Model& model, const Frame& frame) {
  std::int64_t total = 0;
  for (const Derivation& derivation : model.derivations) {
    const auto is_undrawn = [&](int id) { return model.variables[id].modelled && frame.columns[id]->missing > 0; };
    if (derivation.shift() == 0 ||
        (total == 0 && std::ranges::none_of(model.origins(derivation.inputs[0]), is_undrawn)))
      continue;
    if (derivation.shift() < 0)
      throw Error(fmt::format("'{}' looks ahead at what is still to be drawn, so this model cannot draw rows",
                              model.variables[derivation.outputs[0]].info.name));
    total += derivation.shift();
  }
  return total;
}

Frame draw_by_steps(const Model& model, Frame frame, std::int64_t memory, const Question& question, std::uint64_t seed,
                    const DrawRows& draw) {
  std::map<int, std::shared_ptr<Column>> columns;
  for (const int id : model.used()) {
    if (!model.variables[id].modelled || frame.columns[id]->missing == 0) continue;
    if (model.variables[id].info.kind > Kind::category)
      throw Error("texts cannot be drawn in a model with lags of what it draws");
    frame.columns[id] = columns[id] = copy_of(*frame.columns[id]);
    columns[id]->missing = 1;  // neither none nor all, while it is being filled
  }
  std::vector<Range> sequences = sequences_of(frame);
  for (std::int64_t step = 0; !sequences.empty(); ++step) {
    std::vector<Range> windows;
    for (const Range sequence : sequences)
      windows.push_back(
          {.begin = sequence.begin + std::max<std::int64_t>(step - memory, 0), .end = sequence.begin + step + 1});
    Frame recent = gather_sequences(model, frame, windows);
    derive_shifts(model, recent);
    std::vector<std::int64_t> last;
    for (const Range window : sequences_of(recent)) last.push_back(window.end - 1);
    const Frame drawn = draw(gather_rows(recent, last), question, Random(seed, step)());
    for (const auto& [id, column] : columns) {
      for (std::int64_t i = 0; i < drawn.rows; ++i) {
        const std::int64_t end = model.variables[id].per_sequence && step == 0 ? sequences[i].end : windows[i].end;
        for (std::int64_t row = windows[i].end - 1; row < end; ++row)
          column->info.kind == Kind::number ? void(column->numbers(0)[row] = drawn.columns[id]->number(i))
                                            : void(column->codes(0)[row] = drawn.columns[id]->code(i));
      }
    }
    std::erase_if(sequences, [&](Range sequence) { return sequence.begin + step + 1 == sequence.end; });
  }
  for (const auto& [id, column] : columns) column->count_missing();
  return frame;
}

}  // namespace

Frame draw_sequences(const Model& model, Frame frame, Question question, std::uint64_t seed, const DrawRows& draw) {
  draw_roots(model, frame, question, seed);
  question.scores_chains = false;
  derive_shifts(model, frame);
  if (const std::int64_t memory = memory_of(model, frame); memory > 0)
    return draw_by_steps(model, std::move(frame), memory, question, seed, draw);
  std::vector<std::int64_t> firsts;
  for (const Range sequence : sequences_of(frame))
    firsts.insert(firsts.end(), sequence.end - sequence.begin, sequence.begin);
  // What is drawn once for each sequence may be an input, so it comes first, from a draw of its own.
  if (std::ranges::any_of(model.used(),
                          [&](int id) { return model.variables[id].per_sequence && frame.columns[id]->missing > 0; })) {
    const Frame early = draw(frame, question, Random(seed, 0)());
    std::set<int> drawn;
    for (const int id : model.used()) {
      if (model.variables[id].per_sequence)
        frame.columns[*drawn.insert(id).first] = gather_rows(*early.columns[id], firsts);
    }
    derive_inputs(model, drawn, frame);
  }
  return draw(std::move(frame), question, seed);
}

}  // namespace gdm
