#pragma once

// A cell is a bracketed tree if it has a bracket, and otherwise a sentence of words between spaces.

#include <gdm/block.hpp>

namespace gdm::plugins {

std::vector<std::string_view> split_at_spaces(std::string_view text);

/// One node of a tree, with its children.
struct Branching {
  struct Child {
    std::string_view text;
    bool is_word = false;
  };

  std::string_view label;
  std::vector<Child> children;
};

/// Its views point into the cell.
struct Cell {
  /// Throws `RowError` if it is a faulty tree.
  Cell(const Cells& cells, int row_of_block);

  [[nodiscard]] bool is_tree() const { return !nodes.empty(); }
  /// Throws `RowError` if it has more words.
  void require_at_most(int max_length) const;

  int row;
  std::vector<std::string_view> words;  // none if the cell is missing
  std::vector<Branching> nodes;         // the root first
};

}  // namespace gdm::plugins
