#include "writer.hpp"

#include <gdm/error.hpp>

#include "../running_sums.hpp"
#include "terminals.hpp"

namespace gdm::plugins {

SentenceWriter::SentenceWriter(const Grammar& grammar, std::span<const double> probabilities) : grammar_(grammar) {
  const auto is_known = [&](int code) { return code >= 0 || is_word(grammar.terminals[~code]); };
  for (const std::vector<int>& rules : grammar.rules_of_symbol) {
    std::vector<double>& sums = running_sums_.emplace_back();
    double sum = 0;
    for (const int r : rules)
      sums.push_back(sum += std::ranges::all_of(grammar.rules[r].right, is_known) ? probabilities[r] : 0);
  }
}

std::string SentenceWriter::draw(Random& random, int max_length, bool as_tree) const {
  constexpr int most_attempts = 10'000;
  for (int attempts = 0; attempts < most_attempts; ++attempts) {
    if (std::string text = attempt(random, max_length, as_tree); !text.empty()) return text;
  }
  throw Error("'pcfg' drew no sentence that ends within " + std::to_string(max_length) +
              " known words; make its recursive rules less likely, or raise 'max_length'");
}

std::string SentenceWriter::attempt(Random& random, int max_length, bool as_tree) const {
  constexpr int closing = std::numeric_limits<int>::max();
  constexpr int nodes_per_word = 100;  // ends a cycle of unary rules
  std::string text;
  const auto write = [&](std::string_view opening, std::string_view token) {
    text.append(text.empty() ? "" : " ").append(opening).append(token);
  };
  std::vector<int> pending = {grammar_.start};
  int least_words = 1;
  for (int nodes = 0; !pending.empty();) {
    const int code = pending.back();
    pending.pop_back();
    if (code == closing) {
      text += ')';
    } else if (code < 0) {
      write("", without_quotes(grammar_.terminals[~code]));
    } else {
      if (running_sums_[code].back() == 0) return {};
      const Rule& rule = grammar_.rules[grammar_.rules_of_symbol[code][draw_index(running_sums_[code], random)]];
      least_words += static_cast<int>(rule.right.size()) - 1;
      if (least_words > max_length || ++nodes > nodes_per_word * max_length) return {};
      if (as_tree && !grammar_.symbols[code].empty()) {
        write("(", grammar_.symbols[code]);
        pending.push_back(closing);
      }
      pending.insert(pending.end(), rule.right.rbegin(), rule.right.rend());
    }
  }
  return text;
}

}  // namespace gdm::plugins
