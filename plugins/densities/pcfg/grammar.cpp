#include "grammar.hpp"

#include <gdm/error.hpp>
#include <map>
#include <utility>

#include "terminals.hpp"

namespace gdm::plugins {
namespace {

void read_rule(const std::string& written, const char* argument, Grammar& grammar) {
  std::vector<std::string_view> tokens = split_at_spaces(written);
  const bool chooses_root = tokens.size() == 2 && tokens[0] == "->" && !is_terminal(tokens[1]);
  if (chooses_root) tokens.insert(tokens.begin(), "");
  if (tokens.size() < 3 || tokens[1] != "->" || is_terminal(tokens[0]) ||
      written.find_first_of("()") != std::string::npos) {
    throw ArgumentError(argument, '"' + written + "\" is not a rule",
                        R"(write one as "S -> NP VP" or "N -> 'dog'", with spaces and without brackets)");
  }
  Rule rule{.left = grammar.symbols.insert(tokens[0])};
  Branching node{.label = tokens[0]};
  for (const std::string_view token : std::span(tokens).subspan(2)) {
    rule.right.push_back(is_terminal(token) ? ~grammar.terminals.insert(token) : grammar.symbols.insert(token));
    node.children.push_back({.text = token});
  }
  const std::string name = chooses_root ? root_rule_name(tokens[2]) : rule_name(node, in_quotes);
  if (grammar.names.insert(name) != grammar.size())
    throw ArgumentError(argument, "the rule \"" + name + "\" is there twice", "remove one");
  if (chooses_root) grammar.start = rule.left;
  grammar.rules.push_back(std::move(rule));
}

/// Numbers the steps by depth and then by item, so that those from one item are neighbours.
Steps steps_of(const Grammar& grammar) {
  Steps steps{.parts = grammar.symbols.size(),
              .part_of_terminal = std::vector(grammar.terminals.size(), -1),
              .last_of_rule = std::vector(grammar.size(), -1)};
  const auto part_of = [&](int code) { return code >= 0 ? code : steps.part_of_terminal[~code]; };
  using Edge = std::pair<int, int>;  // from, over
  std::map<Edge, std::vector<int>> edges;
  for (int r = 0; r < grammar.size(); ++r) {
    const std::vector<int>& right = grammar.rules[r].right;
    if (right.size() < 2) continue;
    for (const int code : right) {
      if (part_of(code) < 0) steps.part_of_terminal[~code] = steps.parts++;
    }
    edges[{part_of(right[0]), part_of(right[1])}].push_back(r);
  }
  for (std::size_t depth = 2; !edges.empty(); ++depth) {
    for (const auto& [edge, rules] : std::exchange(edges, {})) {
      const int step = steps.size();
      steps.from.push_back(edge.first);
      steps.over.push_back(edge.second);
      steps.completions.emplace_back();
      for (const int r : rules) {
        const Rule& rule = grammar.rules[r];
        if (rule.right.size() > depth) {
          edges[{steps.parts + step, part_of(rule.right[depth])}].push_back(r);
        } else {
          steps.completions[step].push_back({.rule = r, .left = rule.left});
          steps.last_of_rule[r] = step;
        }
      }
    }
  }
  for (int item = 0; item <= steps.parts + steps.size(); ++item)
    steps.first.push_back(static_cast<int>(std::ranges::lower_bound(steps.from, item) - steps.from.begin()));
  return steps;
}

}  // namespace

Grammar::Grammar(std::span<const std::string> written, const char* argument) {
  if (written.empty()) throw ArgumentError(argument, "a grammar needs at least one rule");
  for (const std::string& name : written) read_rule(name, argument, *this);
  rules_of_symbol.resize(symbols.size());
  lexical_rules.resize(terminals.size());
  for (int r = 0; r < size(); ++r) {
    rules_of_symbol[rules[r].left].push_back(r);
    if (rules[r].right.size() == 1)
      (rules[r].is_lexical() ? lexical_rules[~rules[r].right[0]] : unary_rules).push_back(r);
  }
  steps = steps_of(*this);
}

int Grammar::terminal_of(std::string_view word) const {
  int terminal = terminals.find(Dictionary::Key(in_quotes(word)));
  if (terminal == none) terminal = terminals.find(Dictionary::Key(class_of(word)));
  return terminal != none ? terminal : terminals.find(Dictionary::Key(any_unknown));
}

std::vector<int> Grammar::terminals_of(std::span<const std::string_view> words) const {
  std::vector<int> found;
  for (const std::string_view word : words) found.push_back(terminal_of(word));
  return found;
}

std::vector<int> Grammar::derivation_of(const Cell& tree) const {
  const auto spell = [&](std::string_view word) {
    const int terminal = terminal_of(word);
    return terminal == none ? in_quotes(word) : std::string(terminals[terminal]);
  };
  std::vector<int> used;
  if (symbols[start] != tree.nodes[0].label) used.push_back(find_rule(root_rule_name(tree.nodes[0].label)));
  for (const Branching& node : tree.nodes) used.push_back(find_rule(rule_name(node, spell)));
  if (std::ranges::min(used) == none) used.clear();
  return used;
}

void Grammar::normalise(std::span<double> by_rule) const {
  for (const std::vector<int>& own : rules_of_symbol) {
    double total = 0;
    for (const int r : own) total += by_rule[r];
    for (const int r : own) by_rule[r] = total > 0 ? by_rule[r] / total : 1.0 / static_cast<double>(own.size());
  }
}

}  // namespace gdm::plugins
