#pragma once

#include <gdm/random.hpp>

#include "grammar.hpp"

namespace gdm::plugins {

/// Draws from a grammar, which must outlive it, by the rules that yield no unknown word.
class SentenceWriter {
 public:
  SentenceWriter(const Grammar& grammar, std::span<const double> probabilities);

  /// Draws again while a sentence is too long or does not end. Throws `Error` if that seems to be always.
  [[nodiscard]] std::string draw(Random& random, int max_length, bool as_tree) const;

 private:
  /// Empty if it was given up.
  [[nodiscard]] std::string attempt(Random& random, int max_length, bool as_tree) const;

  const Grammar& grammar_;
  std::vector<std::vector<double>> running_sums_;  // by symbol, over its rules
};

}  // namespace gdm::plugins
