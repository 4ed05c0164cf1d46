#pragma once

#include <array>
#include <bit>
#include <gdm/block.hpp>
#include <numeric>

namespace gdm::plugins {

/// The terms found in a block, row after row, and their conversion to sparse counts.
class Occurrences {
 public:
  Occurrences() { found_.reserve(32 * block_rows); }

  void add(int row, std::int32_t code) { found_.push_back(static_cast<std::uint64_t>(row) << row_shift | code); }
  void end_row() { starts_.push_back(found_.size()); }

  /// Writes each row's distinct codes in increasing order, with how often each occurs, or with 1 if `binary`.
  void write(std::int32_t vocabulary_size, bool binary, CellWriter& counts) {
    sort(std::bit_width(static_cast<std::uint32_t>(vocabulary_size)));
    counts.codes.resize(found_.size());
    counts.numbers.resize(found_.size());
    // Free of branches: a repeat overwrites the entry before it.
    std::vector<std::uint32_t> entries_before(found_.size() + 1);
    std::uint32_t entries = 0;
    std::int64_t repeats = 0;
    std::uint64_t previous = UINT64_MAX;
    for (std::size_t i = 0; i < found_.size(); ++i) {
      const std::int64_t is_repeat = found_[i] == previous ? 1 : 0;
      previous = found_[i];
      repeats = (repeats + 1) & -is_repeat;
      entries += 1 - is_repeat;
      entries_before[i + 1] = entries;
      counts.codes[entries - 1] = static_cast<std::int32_t>(previous);
      counts.numbers[entries - 1] = binary ? 1 : static_cast<double>(repeats + 1);
    }
    counts.codes.resize(entries);
    counts.numbers.resize(entries);
    for (const std::size_t start : starts_) counts.starts.push_back(entries_before[start]);
  }

 private:
  static constexpr int row_shift = 32;
  using Places = std::array<std::size_t, 256>;
  static_assert(block_rows <= Places().size());

  static std::uint8_t byte_at(std::uint64_t occurrence, int shift) { return occurrence >> shift; }

  /// By row, then by code. One radix sort of the block is several times as fast as a comparison sort of each row.
  void sort(int code_bits) {
    std::vector<std::uint64_t> spare(found_.size());
    const auto distribute = [&](Places& next, int shift) {
      for (const std::uint64_t occurrence : found_) spare[next[byte_at(occurrence, shift)]++] = occurrence;
      found_.swap(spare);
    };
    for (int shift = 0; shift < code_bits; shift += 8) {
      Places places{};
      for (const std::uint64_t occurrence : found_) ++places[byte_at(occurrence, shift)];
      std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
      distribute(places, shift);
    }
    Places rows{};
    std::copy(starts_.begin(), starts_.end() - 1, rows.begin());
    distribute(rows, row_shift);
  }

  std::vector<std::uint64_t> found_;  // the row above the code
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace gdm::plugins
