// A probabilistic context-free grammar. All levels of the parents have the same rules, with their own probabilities.

#include <gdm/insight.hpp>
#include <gdm/plugin.hpp>

#include "learning.hpp"
#include "parser.hpp"
#include "writer.hpp"

namespace gdm::plugins {
namespace {

/// Written probabilities are rounded, so their sums may be a little off.
std::vector<double> checked_probabilities(const Grammar& grammar, std::span<const double> written) {
  for (int symbol = 0; symbol < grammar.symbols.size(); ++symbol) {
    const std::string name(grammar.symbols[symbol]);
    if (grammar.rules_of_symbol[symbol].empty()) {
      throw ArgumentError("rules", "the symbol " + name + " has no rules",
                          "give it some, or if it is a word write '" + name + "'");
    }
    double sum = 0;
    for (const int r : grammar.rules_of_symbol[symbol]) sum += written[r];
    if (std::abs(sum - 1) <= 1e-5) continue;
    throw ArgumentError(
        "rules",
        "the rules for " + (name.empty() ? "the root" : name) + " sum to " + spell_number(std::round(sum * 1e6) / 1e6),
        "make them sum to 1");
  }
  std::vector<double> probabilities(written.begin(), written.end());
  grammar.normalise(probabilities);
  return probabilities;
}

/// Calls `work(group, cell)` for each cell that is present.
template <class Work>
void for_each_cell(const Block& block, Groups groups, const Work& work) {
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) {
      if (const Cell cell(block.columns[0], group.row(i)); !cell.words.empty()) work(group, cell);
    }
  }
}

class Language final : public Distribution, public Revealing {
 public:
  Language(const Layout& layout, const Value& rules)
      : grammar_(rules.names, "rules"),
        max_length_(GrammarSettings(layout.options).max_length),
        draws_trees_(layout.options.number("trees", 0) != 0) {
    const int levels = rules.role == Role::learned ? layout.levels : 1;
    if (rules.size != rules.names.size() || rules.numbers.size() != levels * rules.size)
      throw ArgumentError({}, "the rules are damaged", "fit the model again");
    for (int level = 0; level < levels; ++level) {
      const std::vector<double> probabilities = checked_probabilities(grammar_, rules.at(level));
      levels_.push_back({.parser = {grammar_, probabilities}, .writer = {grammar_, probabilities}});
    }
  }

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    for_each_cell(block, groups, [&](const Group& group, const Cell& cell) {
      if (!cell.is_tree()) cell.require_at_most(max_length_);
      scores[group.slot][cell.row] += at(group).parser.log_probability(cell);
    });
  }

  bool sample(const Block& /*block*/, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        std::string& text = columns[0].texts[group.row(i)];
        if (text.empty()) text = at(group).writer.draw(by_row[group.row(i)], max_length_, draws_trees_);
      }
    }
    return true;
  }

  [[nodiscard]] std::vector<ColumnInfo> hidden_columns() const override {
    return {{.name = "parse", .kind = Kind::text}};
  }

  void reveal(const Block& block, Groups groups, std::span<CellWriter> columns) const override {
    for_each_cell(block, groups, [&](const Group& group, const Cell& cell) {
      cell.require_at_most(max_length_);
      columns[0].texts[cell.row] = at(group).parser.best_parse(cell.words);
    });
  }

 private:
  struct Level {
    Parser parser;
    SentenceWriter writer;
  };

  [[nodiscard]] const Level& at(const Group& group) const { return levels_[levels_.size() == 1 ? 0 : group.level]; }

  Grammar grammar_;
  int max_length_;
  bool draws_trees_;
  std::vector<Level> levels_;
};

/// EM takes a useless rule towards 0 without reaching it.
constexpr double negligible = 1e-12;

/// The probabilities that an earlier estimate gives to this grammar's rules.
std::vector<double> carried_over(const Value& earlier, int level, const Grammar& grammar) {
  std::vector<double> probabilities(grammar.size(), negligible);
  for (std::size_t i = 0; i < earlier.names.size(); ++i) {
    const int r = grammar.find_rule(earlier.names[i]);
    if (r != Grammar::none) probabilities[r] = std::max(earlier.at(level)[i], negligible);
  }
  return probabilities;
}

/// Keeps the rules that count at some level: each symbol's together, and the likeliest first.
void store(const Grammar& grammar, std::span<const LearnedRules> levels, Value& rules) {
  std::vector<double> highest(grammar.size());
  for (const LearnedRules& level : levels)
    std::ranges::transform(highest, level.probabilities, highest.begin(), std::ranges::max);
  std::vector<int> kept;
  for (int r = 0; r < grammar.size(); ++r) {
    if (highest[r] > negligible) kept.push_back(r);
  }
  std::ranges::sort(kept, {},
                    [&](int r) { return std::tuple(grammar.symbols[grammar.rules[r].left], -highest[r], r); });
  rules = {.role = rules.role, .size = kept.size()};
  for (const int r : kept) rules.names.emplace_back(grammar.names[r]);
  for (const LearnedRules& level : levels) {
    for (const int r : kept) rules.numbers.push_back(level.probabilities[r]);
  }
}

void report(std::span<const LearnedRules> levels, Workshop& workshop) {
  int unparsed = 0;
  for (const LearnedRules& level : levels) unparsed += level.unparsed;
  if (unparsed > 0) {
    workshop.note("the rules that 'pcfg' starts from have no parse for " + std::to_string(unparsed) +
                  " of the different sentences; add the rules that they need to 'start'");
  }
  workshop.finish(std::ranges::max(levels, {}, &LearnedRules::termination).termination);
}

class KeptCells final : public Statistics {
 public:
  KeptCells(const Layout& layout, Role role, bool has_start)
      : options_(layout.options),
        settings_(layout.options),
        has_start_(has_start),
        levels_(role == Role::learned ? layout.levels : 1) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (group.weight(row) == 0) continue;
        const Cell cell(block.columns[0], row);
        if (!cell.is_tree()) cell.require_at_most(settings_.max_length);
        levels_[levels_.size() == 1 ? 0 : group.level].add(cell, group.weight(row));
      }
    }
  }

  void merge(Statistics& later) override {
    for (std::size_t level = 0; level < levels_.size(); ++level)
      levels_[level].merge(static_cast<KeptCells&>(later).levels_[level]);
  }

  void estimate(Values& values, Estimate& result) override {
    if (values[0].role == Role::fixed) return;
    Treebank all;
    for (const Treebank& level : levels_) all.merge(level);
    if (all.empty())
      throw ArgumentError({}, "'pcfg' has no trees or sentences to learn from", "give it some, or 'rules'");
    if (all.tree_weight + all.sentence_weight > 1e100)
      throw ArgumentError({}, "the counts are too large to add", "use smaller weights");
    result.settings["smoothing"] = settings_.smoothing;
    result.settings["trees"] = options_.number("trees", all.tree_weight >= all.sentence_weight ? 1 : 0);

    std::vector<std::string> names;
    std::vector<double> pseudo_counts;
    for (const auto& [name, count] : candidate_rules(all, settings_)) {
      names.push_back(name);
      pseudo_counts.push_back(settings_.smoothing * count);
    }
    const Grammar grammar(names, "start");
    std::vector<LearnedRules> learned;
    for (int level = 0; level < std::ssize(levels_); ++level) {
      if (levels_[level].empty()) result.findings.insert({.what = Finding::What::no_rows, .column = 0, .level = level});
      learned.push_back(learn_rules(grammar, pseudo_counts, levels_[level].empty() ? all : levels_[level],
                                    has_start_ ? carried_over(values[0], level, grammar) : std::vector<double>(),
                                    settings_, *result.workshop));
    }
    store(grammar, learned, values[0]);
    if (!all.sentences.empty()) report(learned, *result.workshop);
  }

 private:
  const Options& options_;
  GrammarSettings settings_;
  bool has_start_;
  std::vector<Treebank> levels_;
};

class Pcfg final : public Density, public Estimating {
 public:
  [[nodiscard]] Description describe() const override {
    const auto whole = [](const char* name, const char* summary, double highest) {
      return Option{.name = name, .type = Option::Type::whole, .summary = summary, .lowest = 1, .highest = highest};
    };
    Description description{
        .name = "pcfg",
        .summary = "bracketed trees or plain sentences, by a probabilistic context-free grammar",
        .parameters = {{"rules", simplex, Shape::named}},
        .options = {{.name = "smoothing",
                     .summary = "pseudo-counts of rules and unknown words (default 0.1)",
                     .highest = 1e100},
                    whole("max_length", "the most words in a sentence that is parsed or drawn (default 100)", 1000),
                    {.name = "trees",
                     .type = Option::Type::boolean,
                     .summary = "draws trees, not sentences; by default if most training cells were trees"},
                    {.name = "start", .type = Option::Type::list, .summary = "the rules to learn from plain sentences"},
                    whole("symbols", "how many to invent where there are no trees and no 'start' (default 8)", 64),
                    whole("restarts", "random starts where there are no trees (default 10)", 1e6)}};
    std::ranges::copy(stopping_options(), std::back_inserter(description.options));
    return description;
  }

  [[nodiscard]] Domain support() const override { return any_text; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<Language>(layout, values[0]);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* current) const override {
    return std::make_unique<KeptCells>(layout, values[0].role, current != nullptr);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Pcfg)
