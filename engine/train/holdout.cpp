#include "train/holdout.hpp"

#include "model/sequences.hpp"

namespace gdm {

std::optional<Holdout> Holdout::split(const Model& model, const Frame& frame, double share, std::uint64_t seed) {
  constexpr std::int64_t fewest_rows = 20;
  const std::array weights = {std::make_shared<Column>(ColumnInfo(), frame.rows),
                              std::make_shared<Column>(ColumnInfo(), frame.rows)};
  std::int64_t held = 0;
  for (std::int64_t first = 0, end = 0; first < frame.rows; first = end) {
    end = model.ties_rows() ? frame.sequence_start(first + 1) : first + 1;
    const bool is_held = Random(~seed, first).uniform() < share;
    held += is_held ? end - first : 0;
    for (std::int64_t row = first; row < end; ++row) {
      weights[0]->numbers(0)[row] = is_held ? 0 : frame.weight(row);
      weights[1]->numbers(0)[row] = is_held ? frame.weight(row) : 0;
    }
  }
  if (held < fewest_rows || frame.rows - held < fewest_rows) return std::nullopt;
  Holdout parts{.training = frame, .validation = frame};
  parts.training.weights = weights[0];
  parts.validation.weights = weights[1];
  return parts;
}

Frame without_weightless(const Model& model, const Frame& frame) {
  Frame rows = frame;
  if (!model.ties_rows()) rows.starts = nullptr;
  std::vector<Range> runs = sequences_of(rows);
  std::erase_if(runs, [&](Range run) { return frame.weight(run.begin) == 0; });
  return gather_sequences(model, frame, runs);
}

}  // namespace gdm
