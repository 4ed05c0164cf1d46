#pragma once

// What the densities of a sparse column of counts share.

#include <gdm/density.hpp>

namespace gdm::plugins {

/// A weight for each word at each level of the parents. One word's weights lie side by side.
class WordTable {
 public:
  enum class Amount : std::uint8_t { counted, present };

  template <class Weigh>
  WordTable(const Value& p, int levels, Amount amount, const Weigh& weigh)
      : words_(static_cast<std::ptrdiff_t>(p.size)), levels_(p.role == Role::learned ? levels : 1), amount_(amount) {
    weights_.reserve(words_ * levels_);
    for (std::ptrdiff_t word = 0; word < words_; ++word) {
      for (int level = 0; level < levels_; ++level) weights_.push_back(weigh(p.at(level)[word]));
    }
  }

  [[nodiscard]] int words() const { return static_cast<int>(words_); }
  [[nodiscard]] int levels() const { return levels_; }
  /// Levels of the parents that share their values share one level here.
  [[nodiscard]] int own(int level) const { return levels_ == 1 ? 0 : level; }
  [[nodiscard]] double weight(std::ptrdiff_t level, std::ptrdiff_t word) const {
    return weights_[word * levels_ + level];
  }

  /// Adds to each score the sum of amount * weight over the row's words.
  void add_sums(const Block& block, Groups groups, Panel scores) const {
    const Cells& cells = block.columns[0];
    std::int64_t members = 0;
    for (const Group& group : groups) members += group.size;
    // Where rows are wanted at many levels, one visit to each word serves them all.
    const bool all_at_once = 4 * members >= std::int64_t{block.rows} * levels_;
    thread_local std::vector<double> sums;
    if (all_at_once) {
      sums.assign(static_cast<std::size_t>(block.rows) * levels_, 0);
      for (int row = 0; row < block.rows; ++row) add_row(cells, row, 0, levels_, &sums[row * levels_]);
    }
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (all_at_once) {
          scores[group.slot][row] += sums[row * levels_ + own(group.level)];
        } else {
          add_row(cells, row, own(group.level), 1, &scores[group.slot][row]);
        }
      }
    }
  }

 private:
  void add_row(const Cells& cells, int row, int first_level, int levels, double* __restrict out) const {
    for (std::uint32_t entry = cells.starts[row]; entry < cells.starts[row + 1]; ++entry) {
      if (!(cells.numbers[entry] > 0)) continue;
      const double amount = amount_ == Amount::counted ? cells.numbers[entry] : 1;
      const double* weights = &weights_[std::ptrdiff_t{cells.codes[entry]} * levels_ + first_level];
      for (int level = 0; level < levels; ++level) out[level] += amount * weights[level];
    }
  }

  std::ptrdiff_t words_;
  int levels_;
  Amount amount_;
  std::vector<double> weights_;
};

/// Writes a column of counts in which each word's count is an independent Poisson draw, in time proportional to the
/// words drawn. `running_rates(level)` lays the words end to end on a line, and a Poisson process runs along it at
/// `intensity`. A word that it meets gets the count `count_given(mean, random)`, where `mean` is the expected number
/// of further points in that word.
template <class RunningRates, class Count>
void draw_words(int rows, Groups groups, std::span<Random> by_row, const RunningRates& running_rates, double intensity,
                const Count& count_given, CellWriter& out) {
  std::array<int, block_rows> levels{};
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) levels[group.row(i)] = group.level;
  }
  out.absent.assign(rows, 0);
  out.starts.assign(1, 0);
  for (int row = 0; row < rows; ++row) {
    const std::span<const double> ends = running_rates(levels[row]);
    for (double place = 0;;) {
      place -= std::log(by_row[row].uniform()) / intensity;
      const auto word = std::ranges::upper_bound(ends, place);
      if (word == ends.end()) break;
      out.codes.push_back(static_cast<std::int32_t>(word - ends.begin()));
      out.numbers.push_back(count_given((*word - place) * intensity, by_row[row]));
      place = *word;
    }
    out.starts.push_back(static_cast<std::uint32_t>(out.codes.size()));
  }
}

}  // namespace gdm::plugins
