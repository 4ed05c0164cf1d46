#pragma once

// The CKY chart of a sentence, for rules of any length, in any of three arithmetics.

#include <cmath>
#include <map>

#include "grammar.hpp"

namespace gdm::plugins {

/// Sums of probabilities: fast, but a long sentence underflows.
struct Plain {
  static constexpr double zero = 0;
  static constexpr double one = 1;
  static double from(double p) { return p; }
  static double probability(double x) { return x; }
  static double plus(double a, double b) { return a + b; }
  static double times(double a, double b) { return a * b; }
  static double inverse(double x) { return 1 / x; }
  /// 1 + x + x^2 + ... It stays finite on a cycle that is never left, whose symbols yield nothing.
  static double star(double x) { return 1 / std::max(1 - x, 1e-16); }
};

/// The same by their logarithms.
struct Logarithmic {
  static constexpr double zero = -infinity;
  static constexpr double one = 0;
  static double from(double p) { return std::log(p); }
  static double probability(double x) { return std::exp(x); }
  static double plus(double a, double b) {
    const auto [low, high] = std::minmax(a, b);
    return low == zero ? high : high + std::log1p(std::exp(low - high));
  }
  static double times(double a, double b) { return a + b; }
  static double inverse(double x) { return -x; }
  static double star(double x) { return std::log(Plain::star(std::exp(x))); }
};

/// The logarithm of the likeliest way. Every rule costs a little, so that a cycle is never as good as none.
struct Likeliest {
  static constexpr double zero = -infinity;
  static constexpr double one = 0;
  static double from(double p) { return std::min(std::log(p), -1e-10); }
  static double plus(double a, double b) { return std::max(a, b); }
  static double times(double a, double b) { return a + b; }
  static double star(double /*x*/) { return one; }
};

/// A grammar's probabilities in one arithmetic.
template <class A>
struct Weights {
  struct Chain {
    int top;
    int bottom;
    double weight;  // of all the ways from top down to bottom by unary rules, or by none
  };

  /// The chains are the closure of the unary rules, by Lehmann's algorithm (1977).
  Weights(const Grammar& grammar, std::span<const double> probabilities) {
    for (const double p : probabilities) rules.push_back(A::from(p));
    std::vector<std::map<int, double>> ways(grammar.steps.parts);
    const auto add = [&](int top, int bottom, double weight) {
      double& sum = ways[top].try_emplace(bottom, A::zero).first->second;
      sum = A::plus(sum, weight);
    };
    for (const int r : grammar.unary_rules) add(grammar.rules[r].left, grammar.rules[r].right[0], rules[r]);
    for (int middle = 0; middle < std::ssize(ways); ++middle) {
      const std::map<int, double> onward = ways[middle];
      const double cycles = onward.contains(middle) ? A::star(onward.at(middle)) : A::one;
      for (int top = 0; top < std::ssize(ways) && !onward.empty(); ++top) {
        if (!ways[top].contains(middle)) continue;
        const double down = A::times(ways[top][middle], cycles);
        for (const auto& [bottom, weight] : onward) add(top, bottom, A::times(down, weight));
      }
    }
    for (int top = 0; top < std::ssize(ways); ++top) {
      add(top, top, A::one);
      for (const auto& [bottom, weight] : ways[top]) chains.push_back({top, bottom, weight});
    }
  }

  std::vector<double> rules;
  std::vector<Chain> chains;  // by top, then by bottom
};

/// The inside value of everything over every span [i, j) of a sentence.
template <class A>
class Chart {
 public:
  struct Open {
    int item;
    double value;
  };
  struct Span {
    std::vector<double> direct;  // by part, without a unary rule on top
    std::vector<double> whole;   // by part
    std::vector<Open> open;      // the items that are possible here and can go on, in order
  };

  /// Keeps references to its arguments. The sentence is not empty, and the grammar has all its terminals.
  Chart(const Grammar& own_grammar, const Weights<A>& own_weights, std::span<const int> terminals)
      : grammar(own_grammar), weights(own_weights), sentence(terminals), spans_(spans()) {
    std::vector<double> reached(grammar.steps.size());
    for (int width = 1; width <= length(); ++width) {
      for (int i = 0; i + width <= length(); ++i) fill(i, i + width, reached);
    }
  }

  [[nodiscard]] int length() const { return static_cast<int>(sentence.size()); }
  [[nodiscard]] int spans() const { return index(0, length() + 1); }
  static int index(int i, int j) { return j * (j - 1) / 2 + i; }
  [[nodiscard]] const Span& at(int i, int j) const { return spans_[index(i, j)]; }
  [[nodiscard]] double total() const { return at(0, length()).whole[grammar.start]; }

  /// Writes the value of each step's item over [i, j).
  void reach(int i, int j, std::span<double> reached) const {
    const Steps& steps = grammar.steps;
    std::ranges::fill(reached, A::zero);
    double* __restrict out = reached.data();
    for (int middle = i + 1; middle < j; ++middle) {
      const double* right = at(middle, j).whole.data();
      for (const auto [item, value] : at(i, middle).open) {
        for (int step = steps.first[item]; step < steps.first[item + 1]; ++step)
          out[step] = A::plus(out[step], A::times(value, right[steps.over[step]]));
      }
    }
  }

  const Grammar& grammar;
  const Weights<A>& weights;
  std::span<const int> sentence;

 private:
  void fill(int i, int j, std::vector<double>& reached) {
    const Steps& steps = grammar.steps;
    Span& span = spans_[index(i, j)];
    span.direct.assign(steps.parts, A::zero);
    span.whole.assign(steps.parts, A::zero);
    reach(i, j, reached);
    if (j == i + 1) {
      for (const int r : grammar.lexical_rules[sentence[i]]) span.direct[grammar.rules[r].left] = weights.rules[r];
      if (const int part = steps.part_of_terminal[sentence[i]]; part >= 0) span.direct[part] = A::one;
    }
    for (int step = 0; step < steps.size(); ++step) {
      if (reached[step] == A::zero) continue;
      for (const auto [rule, left] : steps.completions[step])
        span.direct[left] = A::plus(span.direct[left], A::times(weights.rules[rule], reached[step]));
    }
    for (const auto& [top, bottom, weight] : weights.chains)
      span.whole[top] = A::plus(span.whole[top], A::times(weight, span.direct[bottom]));
    for (int item = 0; item < steps.parts + steps.size(); ++item) {
      const double value = item < steps.parts ? span.whole[item] : reached[item - steps.parts];
      if (value != A::zero && steps.goes_on(item)) span.open.push_back({item, value});
    }
  }

  std::vector<Span> spans_;
};

}  // namespace gdm::plugins
