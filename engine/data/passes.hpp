#pragma once

// Every pass over rows is a map over ranges of blocks, then a merge. The ranges and the order of the merges depend on
// the size of the job alone, so the result has the same bits on any number of threads.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>

namespace gdm {

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Runs both, at the same time if a thread is free. If both throw, the first one's exception wins.
void run_both(const std::function<void()>& first, const std::function<void()>& second);

/// Runs `work` so that, while it waits for its own passes, its thread takes on no other work.
void isolated(const std::function<void()>& work);

/// Calls `work` with each of [0, count), isolated and on as many threads as there are.
void for_each_task(int count, const std::function<void(int)>& work);

/// How finely a pass may be divided.
struct Grain {
  std::int64_t fewest_blocks = 8;  // less work than this does not pay for waking a thread
  int halvings = 6;

  /// For ranges that each make and merge a result of about `numbers` numbers.
  static Grain for_results_of(std::int64_t numbers) {
    return {.fewest_blocks = std::clamp<std::int64_t>(numbers / 200, 8, 48)};
  }
};

/// `map(range)` gives a range's result, and `merge(earlier, later)` adds one result to another.
template <class Map, class Merge>
auto reduce_blocks(Range blocks, const Map& map, const Merge& merge, Grain grain = {}) -> decltype(map(blocks)) {
  if (grain.halvings-- == 0 || blocks.end - blocks.begin < 2 * grain.fewest_blocks) return map(blocks);
  const std::int64_t middle = (blocks.begin + blocks.end) / 2;
  std::optional<decltype(map(blocks))> earlier;
  std::optional<decltype(map(blocks))> later;
  run_both([&] { earlier.emplace(reduce_blocks({blocks.begin, middle}, map, merge, grain)); },
           [&] { later.emplace(reduce_blocks({middle, blocks.end}, map, merge, grain)); });
  merge(*earlier, *later);
  return std::move(*earlier);
}

/// Calls `work` on ranges that cover [0, blocks).
void for_blocks(std::int64_t blocks, const std::function<void(Range)>& work);

}  // namespace gdm
