#pragma once

#include <gdm/dictionary.hpp>
#include <gdm/rows.hpp>

namespace gdm::plugins {

/// One code for each of several categories.
using Combination = std::vector<std::int32_t>;

/// Numbers the different combinations in the order of their first appearance.
class Combinations final : public Accumulator {
 public:
  /// `categories` are the columns of a block that make up a combination.
  explicit Combinations(std::vector<int> categories) : categories_(std::move(categories)) {}

  void insert(const Combination& combination) { known_.insert(key_of(combination)); }

  void add(const Block& block, const Group& rows) override {
    Combination combination;
    for (int member = 0; member < rows.size; ++member) {
      const int row = rows.row(member);
      read(block, row, combination);
      if (rows.weight(row) > 0 && std::ranges::min(combination) >= 0) insert(combination);
    }
  }

  void merge(Accumulator& later) override {
    const Dictionary& other = static_cast<Combinations&>(later).known_;
    for (std::int32_t code = 0; code < other.size(); ++code) known_.insert(other[code]);
  }

  [[nodiscard]] const std::vector<int>& categories() const { return categories_; }
  [[nodiscard]] std::int32_t size() const { return known_.size(); }

  Combination operator[](std::int32_t code) const {
    Combination combination(categories_.size());
    std::memcpy(combination.data(), known_[code].data(), known_[code].size());
    return combination;
  }

  /// Writes the number of each row's combination, `empty_code` if a cell is empty, or `unseen_code`.
  void find(const Block& block, std::int32_t* codes) const {
    Combination combination;
    for (int row = 0; row < block.rows; ++row) {
      read(block, row, combination);
      codes[row] = known_.find(key_of(combination));
      if (codes[row] == Dictionary::unknown)
        codes[row] = std::ranges::count(combination, empty_code) > 0 ? empty_code : unseen_code;
    }
  }

 private:
  static Dictionary::Key key_of(const Combination& combination) {
    return Dictionary::Key(
        std::string_view(reinterpret_cast<const char*>(combination.data()), std::span(combination).size_bytes()));
  }

  void read(const Block& block, int row, Combination& combination) const {
    combination.clear();
    for (const int column : categories_) combination.push_back(block.columns[column].codes[row]);
  }

  std::vector<int> categories_;
  Dictionary known_;
};

}  // namespace gdm::plugins
