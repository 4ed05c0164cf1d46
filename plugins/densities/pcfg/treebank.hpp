#pragma once

// What training keeps of its rows, and the rules that they suggest.

#include "cell.hpp"
#include "settings.hpp"

namespace gdm::plugins {

/// Total weights, in an order that does not depend on that of the rows.
using Totals = std::map<std::string, double, std::less<>>;

struct Treebank {
  void add(const Cell& cell, double weight);
  void merge(const Treebank& other);
  [[nodiscard]] bool empty() const { return words.empty(); }

  Totals rules;  // as the trees use them
  Totals sentences;
  Totals words;  // of both
  double tree_weight = 0;
  double sentence_weight = 0;
};

/// Every rule that may be learned, with its pseudo-count at a smoothing of 1.
Totals candidate_rules(const Treebank& rows, const GrammarSettings& settings);

}  // namespace gdm::plugins
