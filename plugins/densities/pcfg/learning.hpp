#pragma once

#include <gdm/workshop.hpp>

#include "grammar.hpp"
#include "treebank.hpp"

namespace gdm::plugins {

struct LearnedRules {
  std::vector<double> probabilities;
  Termination termination = Termination::converged;
  int unparsed = 0;  // different sentences that the rules cannot give
};

/// Relative frequencies of the trees' rules, the pseudo-counts and the sentences' expected rules, by the inside-outside
/// algorithm (Baker 1979). `start` may be empty.
LearnedRules learn_rules(const Grammar& grammar, std::span<const double> pseudo_counts, const Treebank& rows,
                         std::vector<double> start, const GrammarSettings& settings, Workshop& workshop);

}  // namespace gdm::plugins
