#pragma once

#include <algorithm>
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
    sort(vocabulary_size);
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
    for (const std::uint32_t start : starts_) counts.starts.push_back(entries_before[start]);
  }

 private:
  static constexpr int row_shift = 32;
  static constexpr int widest_digit = 14;  // its table still fits the fastest cache
  using Places = std::vector<std::uint32_t>;

  /// By row, then by code. One radix sort of the block is several times as fast as a comparison sort of each row.
  void sort(std::uint32_t vocabulary_size) {
    const int code_bits = std::bit_width(vocabulary_size | 1);
    const int digits = (code_bits + widest_digit - 1) / widest_digit;
    const int digit_bits = (code_bits + digits - 1) / digits;
    const std::uint32_t mask = (1U << digit_bits) - 1;
    std::vector<std::uint64_t> spare(found_.size());
    Places places;
    for (int shift = 0; shift < code_bits; shift += digit_bits) {
      const auto digit_of = [=](std::uint32_t code) { return code >> shift & mask; };
      places.assign(std::min(mask, vocabulary_size >> shift) + 1, 0);
      for (const std::uint64_t occurrence : found_) ++places[digit_of(occurrence)];
      std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
      for (const std::uint64_t occurrence : found_) spare[places[digit_of(occurrence)]++] = occurrence;
      found_.swap(spare);
    }
    places = starts_;
    for (const std::uint64_t occurrence : found_) spare[places[occurrence >> row_shift]++] = occurrence;
    found_.swap(spare);
  }

  std::vector<std::uint64_t> found_;  // the row above the code
  Places starts_ = {0};
};

}  // namespace gdm::plugins
