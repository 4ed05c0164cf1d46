#include "learning.hpp"

#include "parser.hpp"

namespace gdm::plugins {
namespace {

struct Sentence {
  std::vector<int> terminals;
  double weight;
};

/// One run of EM.
struct Attempt {
  LearnedRules rules;
  double objective = -infinity;
  int steps = 0;
};

class InsideOutside {
 public:
  InsideOutside(const Grammar& grammar, std::vector<double> seen, const Totals& sentences,
                const GrammarSettings& settings, Workshop& workshop)
      : grammar_(grammar), seen_(std::move(seen)), settings_(settings), workshop_(workshop) {
    for (const auto& [text, weight] : sentences)
      sentences_.push_back({.terminals = grammar.terminals_of(split_at_spaces(text)), .weight = weight});
  }

  [[nodiscard]] Attempt from(std::vector<double> numbers) const {
    grammar_.normalise(numbers);
    return {.rules = {.probabilities = std::move(numbers), .termination = Termination::iteration_limit}};
  }

  /// What was seen, with a little of every other rule.
  [[nodiscard]] Attempt from_trees() const {
    std::vector<double> numbers = seen_;
    for (double& number : numbers) number += 0.01;
    return from(std::move(numbers));
  }

  /// The best of several short runs from random starts.
  Attempt search() {
    constexpr int short_run = 40;
    Attempt best;
    for (int restart = 0; restart < settings_.restarts && !stopped_; ++restart) {
      Random random(workshop_.seed(), restart);
      std::vector<double> numbers(grammar_.size());
      for (double& number : numbers) number = std::pow(std::log(random.uniform()), 2);
      Attempt attempt = from(std::move(numbers));
      run(attempt, std::min(short_run, settings_.iterations));
      if (restart == 0 || attempt.objective > best.objective) best = std::move(attempt);
    }
    return best;
  }

  void run(Attempt& attempt, int steps) {
    Termination& termination = attempt.rules.termination;
    for (; attempt.steps < steps && termination != Termination::converged && !stopped_; ++attempt.steps) {
      const double before = attempt.objective;
      step(attempt);
      stopped_ = !workshop_.proceed(-attempt.objective);
      const double enough = settings_.tolerance * std::max(1.0, std::abs(attempt.objective));
      if (settings_.tolerance > 0 && attempt.objective - before <= enough) termination = Termination::converged;
    }
    if (stopped_) termination = Termination::stopped;
  }

 private:
  struct Expectation {
    std::vector<double> counts;
    double likelihood = 0;
    int unparsed = 0;
  };

  /// The sentences are dealt into a fixed number of hands, so threads change nothing.
  [[nodiscard]] std::vector<Expectation> expect(const Parser& parser) const {
    std::vector<Expectation> hands(std::min<std::size_t>(sentences_.size(), 32));
    workshop_.in_parallel(static_cast<int>(hands.size()), [&](int hand) {
      Expectation& own = hands[hand];
      own.counts.resize(grammar_.size());
      for (std::size_t s = hand; s < sentences_.size(); s += hands.size()) {
        const auto& [terminals, weight] = sentences_[s];
        const double likelihood = parser.expect(terminals, weight, own.counts);
        own.unparsed += likelihood == -infinity ? 1 : 0;
        own.likelihood += likelihood == -infinity ? 0 : weight * likelihood;
      }
    });
    return hands;
  }

  void step(Attempt& attempt) const {
    std::vector<double>& p = attempt.rules.probabilities;
    attempt.objective = 0;
    attempt.rules.unparsed = 0;
    for (int r = 0; r < grammar_.size(); ++r) attempt.objective += p[r] > 0 ? seen_[r] * std::log(p[r]) : 0;
    std::vector<double> counts = seen_;
    for (const Expectation& hand : expect(Parser(grammar_, p))) {
      std::ranges::transform(counts, hand.counts, counts.begin(), std::plus());
      attempt.objective += hand.likelihood;
      attempt.rules.unparsed += hand.unparsed;
    }
    grammar_.normalise(counts);
    p = std::move(counts);
  }

  const Grammar& grammar_;
  std::vector<double> seen_;  // by rule: its uses in trees, and its pseudo-count
  const GrammarSettings& settings_;
  Workshop& workshop_;
  std::vector<Sentence> sentences_;
  bool stopped_ = false;
};

}  // namespace

LearnedRules learn_rules(const Grammar& grammar, std::span<const double> pseudo_counts, const Treebank& rows,
                         std::vector<double> start, const GrammarSettings& settings, Workshop& workshop) {
  std::vector<double> seen(pseudo_counts.begin(), pseudo_counts.end());
  for (const auto& [name, weight] : rows.rules) seen[grammar.find_rule(name)] += weight;
  if (rows.sentences.empty()) {
    grammar.normalise(seen);
    return {.probabilities = std::move(seen)};
  }
  InsideOutside em(grammar, std::move(seen), rows.sentences, settings, workshop);
  Attempt attempt = !start.empty() ? em.from(std::move(start)) : rows.rules.empty() ? em.search() : em.from_trees();
  em.run(attempt, settings.iterations);
  return std::move(attempt.rules);
}

}  // namespace gdm::plugins
