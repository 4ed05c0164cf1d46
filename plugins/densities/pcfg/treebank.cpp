#include "treebank.hpp"

#include <set>

#include "grammar.hpp"
#include "terminals.hpp"

namespace gdm::plugins {
namespace {

using Names = std::set<std::string, std::less<>>;

std::string lexical_name(std::string_view tag, std::string_view terminal) {
  return std::string(tag).append(" -> ").append(terminal);
}

/// Every rule A -> B C over the symbols S, X1, X2 and so on. Returns the symbols.
Names add_binary_rules(int count, Totals& rules) {
  Names symbols = {"S"};
  for (int i = 1; i < count; ++i) symbols.insert("X" + std::to_string(i));
  rules[root_rule_name("S")] = 0;
  for (const std::string& left : symbols) {
    for (const std::string& first : symbols) {
      for (const std::string& second : symbols) rules[left + " -> " + first + " " + second] = 0;
    }
  }
  return symbols;
}

void add_written_rules(const GrammarSettings& settings, Totals& rules) {
  const Grammar written(settings.start, "start");
  for (int r = 0; r < written.size(); ++r) rules.emplace(written.names[r], 1);
  if (const std::string_view root = written.symbols[written.start]; !root.empty())
    rules.emplace(root_rule_name(root), 1);
}

Grammar grammar_of(const Totals& rules) {
  std::vector<std::string> names;
  for (const auto& [name, count] : rules) names.push_back(name);
  return {names, "start"};
}

/// The symbols that yield single words, or if not `lexical` those without rules.
Names tags_of(const Grammar& grammar, bool lexical) {
  Names tags;
  for (int symbol = 0; symbol < grammar.symbols.size(); ++symbol) {
    const std::vector<int>& own = grammar.rules_of_symbol[symbol];
    if (lexical ? std::ranges::any_of(own, [&](int r) { return grammar.rules[r].is_lexical(); }) : own.empty())
      tags.emplace(grammar.symbols[symbol]);
  }
  return tags;
}

void spread(std::string_view terminal, const Names& tags, double count, Totals& rules) {
  for (const std::string& tag : tags) rules[lexical_name(tag, terminal)] += count / static_cast<double>(tags.size());
}

/// Words that were seen once stand for those never seen (Good 1953). Each gives its class a count under its own tag.
/// A class is kept if it has enough such words to say something, and every tag may yield every class.
void add_unknown_words(const Treebank& rows, const Grammar& known, const Names& tags, Totals& rules) {
  constexpr std::size_t enough = 5;
  std::map<std::string, std::vector<std::string_view>> rare;
  for (const auto& [word, weight] : rows.words) {
    if (weight <= 1 + 1e-9) rare[class_of(word)].push_back(word);
  }
  Names classes = {std::string(any_unknown)};
  for (const auto& [own, words] : rare) {
    const std::string& terminal = *classes.emplace(words.size() >= enough ? own : any_unknown).first;
    for (const std::string_view word : words) {
      const int code = known.terminals.find(Dictionary::Key(in_quotes(word)));
      Names own_tags;
      for (const int r : code == Grammar::none ? std::span<const int>() : std::span(known.lexical_rules[code]))
        own_tags.emplace(known.symbols[known.rules[r].left]);
      spread(terminal, code == Grammar::none ? tags : own_tags, 1, rules);
    }
  }
  for (const std::string& terminal : classes) spread(terminal, tags, 1, rules);
}

}  // namespace

void Treebank::add(const Cell& cell, double weight) {
  for (const std::string_view word : cell.words) words[std::string(word)] += weight;
  if (cell.is_tree()) {
    rules[root_rule_name(cell.nodes[0].label)] += weight;
    for (const Branching& node : cell.nodes) rules[rule_name(node, in_quotes)] += weight;
    tree_weight += weight;
  } else if (!cell.words.empty()) {
    std::string sentence;
    for (const std::string_view word : cell.words) sentence.append(word) += ' ';
    sentences[sentence] += weight;
    sentence_weight += weight;
  }
}

void Treebank::merge(const Treebank& other) {
  for (const auto totals : {&Treebank::rules, &Treebank::sentences, &Treebank::words}) {
    for (const auto& [name, weight] : other.*totals) (this->*totals)[name] += weight;
  }
  tree_weight += other.tree_weight;
  sentence_weight += other.sentence_weight;
}

Totals candidate_rules(const Treebank& rows, const GrammarSettings& settings) {
  Totals rules;
  for (const auto& [name, weight] : rows.rules) rules[name] = 1;
  if (!settings.start.empty()) add_written_rules(settings, rules);
  const Names invented = rules.empty() ? add_binary_rules(settings.symbols, rules) : Names();

  // A word that no rule has may be yielded by the symbols that have no rules yet, or failing those by any tag.
  const Grammar known = grammar_of(rules);
  const Names open = invented.empty() ? tags_of(known, false) : invented;
  Names tags = tags_of(known, true);
  tags.insert(open.begin(), open.end());
  for (const auto& [word, weight] : rows.words) {
    const std::string terminal = in_quotes(word);
    if (known.terminals.find(Dictionary::Key(terminal)) == Grammar::none)
      spread(terminal, open.empty() ? tags : open, 1, rules);
  }
  if (settings.smoothing > 0) add_unknown_words(rows, known, tags, rules);
  return rules;
}

}  // namespace gdm::plugins
