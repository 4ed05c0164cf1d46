#include "infer/answers.hpp"

#include <fmt/format.h>

#include <gdm/panel_store.hpp>
#include <gdm/softmax.hpp>

#include "data/progress.hpp"
#include "infer/hidden_inputs.hpp"
#include "model/constants.hpp"

namespace gdm {
namespace {

/// The first of the levels with the highest probability, or `empty_code` where all have none.
void write_likeliest(Panel probabilities, int levels, int rows, std::int32_t* out) {
  std::array<double, block_rows> best{};
  std::array<double, block_rows> best_level;  // as wide as `best`, so that the loop vectorises
  best_level.fill(empty_code);
  for (int level = 0; level < levels; ++level) {
    const double* __restrict p = probabilities[level];
    for (int row = 0; row < rows; ++row) {
      const double wins = p[row] > best[row] ? 1 : 0;
      best_level[row] += wins * (level - best_level[row]);
      best[row] = std::max(best[row] + 0, p[row] + 0);
    }
  }
  std::copy_n(best_level.data(), rows, out);
}

/// Draws and densities that keep more than parameters make even one block worth a thread.
Grain grain_for(const Model& model) {
  const auto is_costly = [](const Line& line) { return std::ranges::any_of(line.parameters(), is_self_sized); };
  return model.record.draws > 0 || std::ranges::any_of(model.spec->lines, is_costly) ? Grain{.fewest_blocks = 1}
                                                                                     : Grain();
}

void note_impossible(std::span<const double> scores, const Frame& frame, Reporter& reporter) {
  ImpossibleRows{.count = std::ranges::count(scores, -infinity),
                 .first = std::ranges::find(scores, -infinity) - scores.begin()}
      .note(frame, reporter);
}

/// Takes a run's first row, its size, its log-densities and its posterior.
using WriteLevels = std::function<void(std::int64_t first, int rows, const double* log_density, Panel posterior)>;

/// Each level gets grids of its own, which suit it better than any that all levels shared.
void classify_over_inputs(const Model& model, const Frame& frame, int target, const std::vector<double>& tilts,
                          Reporter& reporter, const WriteLevels& write) {
  const std::vector<ColumnPtr> scores = score_levels(model, frame, target);
  PanelStore store(std::ssize(scores));
  std::vector<double> totals(frame.rows);
  for (std::int64_t block = 0; block < frame.blocks(); ++block) {
    const int rows = rows_in_block(frame.rows, block);
    const std::int32_t* shown = frame.columns[target]->blocks[block].codes;
    for (int level = 0; level < std::ssize(scores); ++level) {
      for (int row = 0; row < rows; ++row) {
        store.panel()[level][row] = shown[row] >= 0 && shown[row] != level ? -infinity
                                                                           : scores[level]->blocks[block].numbers[row] +
                                                                                 (tilts.empty() ? 0 : tilts[level]);
      }
    }
    softmax(store.panel(), static_cast<int>(scores.size()), rows, store.panel(), &totals[block * block_rows]);
    write(block * block_rows, rows, &totals[block * block_rows], store.panel());
  }
  note_impossible(totals, frame, reporter);
}

}  // namespace

void ImpossibleRows::note(const Frame& frame, Reporter& reporter) const {
  if (count == 0) return;
  reporter.note(fmt::format("the model holds {} impossible, with a probability of 0; the first is at {}",
                            counted(count, "row"), frame.place(first)));
}

std::int64_t answer(const Model& model, const Frame& frame, const Question& question, Reporter& reporter,
                    const std::function<void(Inference&)>& write) {
  PassProgress progress(reporter, "scoring", frame.blocks());
  const auto map = [&](Range range) {
    ImpossibleRows impossible;
    Inference inference(model, frame, question);
    for (std::int64_t block = range.begin; block < range.end; ++block) {
      inference.run(block, [&] {
        write(inference);
        const std::span scores(inference.log_density(), inference.rows());
        if (const auto count = std::ranges::count(scores, -infinity); count > 0) {
          impossible.merge(
              {.count = count,
               .first = inference.culprit(static_cast<int>(std::ranges::find(scores, -infinity) - scores.begin()))});
        }
      });
      progress.finish_block();
    }
    return impossible;
  };
  const ImpossibleRows impossible =
      reduce_blocks({.begin = 0, .end = frame.blocks()}, map, std::mem_fn(&ImpossibleRows::merge), grain_for(model));
  impossible.note(frame, reporter);
  return impossible.count;
}

ColumnPtr score_rows(const Model& model, const Frame& frame, Reporter& reporter) {
  auto scores = std::make_shared<Column>(ColumnInfo{.name = "log_density"}, frame.rows);
  if (const HiddenInputs inputs(model); inputs.any(frame)) {
    const std::vector<double> all = inputs.scores(frame);
    std::ranges::copy(all, scores->numbers(0));
    note_impossible(all, frame, reporter);
    return scores;
  }
  answer(model, frame, {.goal = Question::Goal::density}, reporter, [&](const Inference& inference) {
    std::copy_n(inference.log_density(), inference.rows(), scores->numbers(inference.block()) + inference.offset());
  });
  return scores;
}

ClassProbabilities classify_rows(const Model& model, const Frame& frame, int target, Reporter& reporter,
                                 const std::vector<double>& tilts) {
  const ColumnInfo& info = model.variables[target].info;
  for (const int f : model.factors_of(target)) {
    const Factor& factor = model.factors[f];
    if (factor.ignored)
      throw Error(fmt::format("'{}' was constant or empty in training, so it is not predicted", info.name));
    if (dynamic_cast<const Tabulated*>(factor.distribution.get()) != nullptr) continue;
    throw Error(fmt::format("'{}' cannot give the probabilities of '{}' alone; give it a line of its own",
                            factor.density().name(), info.name));
  }
  const auto arena = std::make_shared<Arena>();
  const auto label = std::make_shared<Column>(info, frame.rows, arena);
  std::vector<std::shared_ptr<Column>> columns;
  for (const std::string& level : info.levels) {
    columns.push_back(std::make_shared<Column>(ColumnInfo{.name = "p_" + level}, frame.rows, arena));
  }
  const auto write = [&](std::int64_t first, int rows, const double* log_density, Panel posterior) {
    for (int level = 0; level < std::ssize(columns); ++level) {
      std::transform(posterior[level], posterior[level] + rows, log_density, columns[level]->numbers(0) + first,
                     [](double p, double total) { return total > -infinity ? p : missing_number; });
    }
    write_likeliest(posterior, static_cast<int>(columns.size()), rows, label->codes(0) + first);
  };
  Question question{.need = Need::relative, .asked = {{target}}};
  if (!tilts.empty()) question.variable_tilts[target] = tilts;
  const bool hides = HiddenInputs(model, question).any(frame);
  if (hides) classify_over_inputs(model, frame, target, tilts, reporter, write);
  if (!frame.filters) question.path = Question::Path::best;
  const auto write_run = [&](const Inference& run) {
    write(run.row(0), run.rows(), run.log_density(), run.posterior(0));
    for (int row = 0; row < run.rows() && !frame.filters && run.level_on_path(target, 0) >= 0; ++row) {
      if (run.log_density()[row] > -infinity) label->codes(0)[run.row(row)] = run.level_on_path(target, row);
    }
  };
  if (hides || answer(model, frame, question, reporter, write_run) > 0) {
    label->count_missing();
    for (const auto& column : columns) column->count_missing();
  }
  return {.label = label, .by_level = {columns.begin(), columns.end()}};
}

std::vector<ColumnPtr> score_levels(const Model& model, Frame frame, int target) {
  Reporter silent;
  std::vector<ColumnPtr> scores;
  for (int level = 0; level < model.variables[target].levels(); ++level) {
    frame.columns[target] = constant_column({.kind = Kind::category}, frame.rows, level);
    derive_inputs(model, {target}, frame);
    scores.push_back(score_rows(model, frame, silent));
  }
  return scores;
}

}  // namespace gdm
