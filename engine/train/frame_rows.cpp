#include "train/frame_rows.hpp"

#include <array>

#include "data/passes.hpp"

namespace gdm {

std::unique_ptr<Accumulator> FrameRows::pass(const Factory& make, int every) const {
  const auto map = [&](Range range) {
    std::unique_ptr<Accumulator> accumulator = make();
    std::vector<Cells> cells(columns_.size());
    std::array<bool, block_rows> counts{};
    std::array<std::uint16_t, block_rows> kept{};
    for (std::int64_t block = range.begin * every; block < range.end * every; block += every) {
      std::ranges::transform(columns_, cells.begin(), [&](int id) { return frame_.columns[id]->blocks[block]; });
      const int rows = rows_in_block(frame_.rows, block);
      Group group{.size = rows, .weights = frame_.weights ? frame_.weights->blocks[block].numbers : nullptr};
      if (filter_) {
        counts.fill(true);
        filter_(block, std::span(counts).first(rows));
        group.size = 0;
        for (int row = 0; row < rows; ++row) {
          kept[group.size] = static_cast<std::uint16_t>(row);
          group.size += counts[row] ? 1 : 0;
        }
        if (group.size < rows) group.rows = kept.data();
      }
      accumulator->add({.rows = rows, .columns = cells}, group);
    }
    return accumulator;
  };
  return reduce_blocks({.begin = 0, .end = (frame_.blocks() + every - 1) / every}, map,
                       [](auto& earlier, auto& later) { earlier->merge(*later); });
}

Moments moments_of(const Frame& frame, int variable) {
  struct Scan final : Accumulator {
    void add(const Block& block, const Group& rows) override { moments.add(block.columns[0], rows); }
    void merge(Accumulator& later) override { moments.merge(static_cast<Scan&>(later).moments); }
    Moments moments;
  };
  return FrameRows(frame, {variable}).reduce<Scan>(1).moments;
}

}  // namespace gdm
