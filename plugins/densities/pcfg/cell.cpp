#include "cell.hpp"

#include <algorithm>
#include <gdm/error.hpp>

#include "terminals.hpp"

namespace gdm::plugins {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr std::string_view separators = " \t\r\n()";

class TreeReader {
 public:
  TreeReader(std::string_view text, Cell& cell) : rest_(text), cell_(cell) {}

  void read() {
    const auto opening = std::ranges::count(rest_, '(');
    const auto closing = std::ranges::count(rest_, ')');
    if (opening != closing) {
      refuse(
          "this tree is unbalanced, with " + std::to_string(opening) + " '(' and " + std::to_string(closing) + " ')'",
          "match its brackets");
    }
    while (!peek().empty()) {
      const std::string_view token = take();
      if (open_.empty() && (token != "(" || cell_.is_tree()))
        refuse("'" + std::string(token) + "' stands outside the tree's brackets", "give each cell one tree");
      if (token == "(") {
        open();
      } else if (token == ")") {
        close();
      } else {
        cell_.nodes[open_.back()].children.push_back({.text = token, .is_word = true});
        cell_.words.push_back(token);
      }
    }
  }

 private:
  void open() {
    const bool labelled = peek() != "(" && peek() != ")";
    if (!labelled && !open_.empty()) refuse("a bracket of this tree has no label", "write one, as in (NP dogs)");
    const std::string_view label = labelled ? take() : "ROOT";  // the Penn Treebank's outer bracket has none
    if (is_terminal(label))
      throw RowError(cell_.row, "the label " + std::string(label) + " would read as a word in a rule; rename it");
    if (!open_.empty()) cell_.nodes[open_.back()].children.push_back({.text = label});
    open_.push_back(cell_.nodes.size());
    cell_.nodes.push_back({.label = label});
  }

  void close() {
    const Branching& node = cell_.nodes[open_.back()];
    if (node.children.empty())
      refuse("the node '" + std::string(node.label) + "' of this tree is empty", "give it a word or remove it");
    open_.pop_back();
  }

  /// A bracket, a run of other characters, or at the end nothing.
  std::string_view peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(spaces), rest_.size()));
    return rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(separators), 1));
  }

  std::string_view take() {
    const std::string_view token = peek();
    rest_.remove_prefix(token.size());
    return token;
  }

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const {
    throw RowError(cell_.row, cause + "; " + remedy + ", and write -LRB- and -RRB- for brackets that are words");
  }

  std::string_view rest_;
  Cell& cell_;
  std::vector<std::size_t> open_;
};

}  // namespace

std::vector<std::string_view> split_at_spaces(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(spaces); start != std::string_view::npos;) {
    words.push_back(text.substr(start, text.find_first_of(spaces, start) - start));
    start = text.find_first_not_of(spaces, start + words.back().size());
  }
  return words;
}

Cell::Cell(const Cells& cells, int row_of_block) : row(row_of_block) {
  const std::string_view text = cells.texts[row];
  if (text.find_first_of("()") == std::string_view::npos) {
    words = split_at_spaces(text);
  } else {
    TreeReader(text, *this).read();
  }
}

void Cell::require_at_most(int max_length) const {
  if (std::ssize(words) <= max_length) return;
  throw RowError(row, "this sentence has " + std::to_string(words.size()) + " words, but 'pcfg' parses at most " +
                          std::to_string(max_length) + "; split it, or raise 'max_length'");
}

}  // namespace gdm::plugins
