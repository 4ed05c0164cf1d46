#pragma once

// The rules of a grammar without their probabilities, read from their names and indexed for parsing.

#include <gdm/dictionary.hpp>
#include <span>

#include "cell.hpp"

namespace gdm::plugins {

/// The name of the rule that a node uses. `spell` gives a word's terminal.
template <class Spell>
std::string rule_name(const Branching& node, const Spell& spell) {
  std::string name = std::string(node.label) + " ->";
  for (const auto& [text, is_word] : node.children) (name += ' ') += is_word ? spell(text) : std::string(text);
  return name;
}

/// A rule with nothing on its left chooses the root of a tree.
inline std::string root_rule_name(std::string_view label) { return "-> " + std::string(label); }

struct Rule {
  int left = 0;
  std::vector<int> right;  // a symbol, or the complement of a terminal

  [[nodiscard]] bool is_lexical() const { return right.size() == 1 && right[0] < 0; }
};

/// A parser finds a long rule's right side one *part* at a time: a symbol, or a terminal that stands in a long rule.
/// Rules that begin alike share their steps. An *item* is a part, or the parts up to and including a step; the items of
/// steps are numbered after the parts.
struct Steps {
  struct Completion {
    int rule;
    int left;
  };

  int parts = 0;
  std::vector<int> part_of_terminal;                 // or -1
  std::vector<int> first;                            // item i goes on by the steps [first[i], first[i + 1])
  std::vector<int> from;                             // by step: an item
  std::vector<int> over;                             // by step: a part
  std::vector<std::vector<Completion>> completions;  // by step
  std::vector<int> last_of_rule;                     // or -1

  [[nodiscard]] int size() const { return static_cast<int>(over.size()); }
  [[nodiscard]] bool goes_on(int item) const { return first[item] < first[item + 1]; }
};

struct Grammar {
  static constexpr int none = Dictionary::unknown;

  /// Throws `ArgumentError` about `argument` if a name is no rule, or is there twice.
  Grammar(std::span<const std::string> written, const char* argument);

  [[nodiscard]] int size() const { return static_cast<int>(rules.size()); }
  [[nodiscard]] int find_rule(std::string_view name) const { return names.find(Dictionary::Key(name)); }
  /// The word itself, or else its class, or else any unknown word, or `none`.
  [[nodiscard]] int terminal_of(std::string_view word) const;
  [[nodiscard]] std::vector<int> terminals_of(std::span<const std::string_view> words) const;
  /// The rules that a tree uses. Empty if the grammar cannot give it.
  [[nodiscard]] std::vector<int> derivation_of(const Cell& tree) const;
  /// Scales the numbers of each symbol's rules to sum to 1, or if all are 0 makes them equal.
  void normalise(std::span<double> by_rule) const;

  Dictionary names;  // with single spaces
  Dictionary symbols;
  Dictionary terminals;
  std::vector<Rule> rules;
  int start = 0;  // the nameless symbol left of "-> S", or else the left side of the first rule

  std::vector<std::vector<int>> rules_of_symbol;
  std::vector<std::vector<int>> lexical_rules;  // by terminal
  std::vector<int> unary_rules;
  Steps steps;
};

}  // namespace gdm::plugins
