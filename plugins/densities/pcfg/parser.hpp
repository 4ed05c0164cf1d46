#pragma once

#include "chart.hpp"

namespace gdm::plugins {

/// A grammar, which must outlive it, with probabilities. Sentences are not empty.
class Parser {
 public:
  Parser(const Grammar& grammar, std::span<const double> probabilities)
      : grammar_(grammar),
        plain_(grammar, probabilities),
        logarithmic_(grammar, probabilities),
        likeliest_(grammar, probabilities) {}

  [[nodiscard]] std::span<const double> probabilities() const { return plain_.rules; }
  [[nodiscard]] double log_probability(const Cell& cell) const;
  /// Returns a sentence's log-probability. If it has a parse, adds `weight` times each rule's expected uses to
  /// `counts`, unless that is empty.
  double expect(std::span<const int> sentence, double weight, std::span<double> counts) const;
  /// In brackets. Empty if there is none.
  [[nodiscard]] std::string best_parse(std::span<const std::string_view> words) const;

 private:
  const Grammar& grammar_;
  Weights<Plain> plain_;
  Weights<Logarithmic> logarithmic_;
  Weights<Likeliest> likeliest_;
};

}  // namespace gdm::plugins
