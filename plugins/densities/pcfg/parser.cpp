#include "parser.hpp"

namespace gdm::plugins {
namespace {

/// The outside pass, as the chart's derivatives in reverse order (Eisner 2016). Each outside value is divided by the
/// sentence's probability, so a rule's expected uses are the sum of outside * weight * inside.
template <class A>
class Outside {
 public:
  Outside(const Chart<A>& chart, double weight, std::span<double> counts)
      : chart_(chart), grammar_(chart.grammar), steps_(grammar_.steps), weight_(weight), counts_(counts) {}

  void run() {
    const int length = chart_.length();
    spans_.resize(chart_.spans());
    for (int j = 1; j <= length; ++j) {
      for (int i = 0; i < j; ++i)
        at(i, j) = {std::vector(steps_.parts, A::zero), std::vector(chart_.at(i, j).open.size(), A::zero)};
    }
    at(0, length).whole[grammar_.start] = A::inverse(chart_.total());
    for (int width = length; width > 0; --width) {
      for (int i = 0; i + width <= length; ++i) {
        descend_chains(i, i + width);
        if (width > 1) {
          descend_steps(i, i + width);
        } else {
          for (const int r : grammar_.lexical_rules[chart_.sentence[i]]) use(r, grammar_.rules[r].left, A::one);
        }
      }
    }
  }

 private:
  struct Span {
    std::vector<double> whole;
    std::vector<double> open;
  };

  Span& at(int i, int j) { return spans_[Chart<A>::index(i, j)]; }
  static void add(double& sum, double a, double b) { sum = A::plus(sum, A::times(a, b)); }

  /// Counts a rule in the present span. Returns the outside value of its right side.
  double use(int rule, int left, double inside) {
    const double outside = A::times(direct_[left], chart_.weights.rules[rule]);
    counts_[rule] += weight_ * A::probability(A::times(outside, inside));
    return outside;
  }

  void descend_chains(int i, int j) {
    const auto& inside = chart_.at(i, j);
    Span& span = at(i, j);
    direct_.assign(steps_.parts, A::zero);
    of_step_.assign(steps_.size(), A::zero);
    for (std::size_t k = 0; k < span.open.size(); ++k) {
      const int item = inside.open[k].item;
      add(item < steps_.parts ? span.whole[item] : of_step_[item - steps_.parts], span.open[k], A::one);
    }
    for (const auto& [top, bottom, weight] : chart_.weights.chains) {
      if (inside.whole[bottom] != A::zero) add(direct_[bottom], span.whole[top], weight);
    }
    for (const int r : grammar_.unary_rules) use(r, grammar_.rules[r].left, inside.whole[grammar_.rules[r].right[0]]);
  }

  void descend_steps(int i, int j) {
    reached_.resize(steps_.size());
    chart_.reach(i, j, reached_);
    for (int step = 0; step < steps_.size(); ++step) {
      if (reached_[step] == A::zero) continue;
      double outside = of_step_[step];
      for (const auto [rule, left] : steps_.completions[step])
        outside = A::plus(outside, use(rule, left, reached_[step]));
      of_step_[step] = outside;
    }
    for (int middle = i + 1; middle < j; ++middle) {
      const double* right = chart_.at(middle, j).whole.data();
      double* right_outside = at(middle, j).whole.data();
      double* left_outside = at(i, middle).open.data();
      for (const auto [item, value] : chart_.at(i, middle).open) {
        double sum = *left_outside;
        for (int step = steps_.first[item]; step < steps_.first[item + 1]; ++step) {
          add(sum, of_step_[step], right[steps_.over[step]]);
          add(right_outside[steps_.over[step]], of_step_[step], value);
        }
        *left_outside++ = sum;
      }
    }
  }

  const Chart<A>& chart_;
  const Grammar& grammar_;
  const Steps& steps_;
  double weight_;
  std::span<double> counts_;
  std::vector<Span> spans_;
  std::vector<double> direct_;  // these three are of the present span
  std::vector<double> of_step_;
  std::vector<double> reached_;
};

/// Writes the best parse, finding each choice again from the chart's values.
class ParseWriter {
 public:
  ParseWriter(const Chart<Likeliest>& chart, std::span<const std::string_view> words)
      : chart_(chart), grammar_(chart.grammar), steps_(grammar_.steps), words_(words) {}

  void write_part(int part, int i, int j) {
    if (part >= grammar_.symbols.size()) return write_word(i);
    const int bottom = best_bottom(part, chart_.at(i, j).direct);
    std::size_t brackets = 0;
    for (int symbol = part;; symbol = next_toward(symbol, bottom)) {
      if (!grammar_.symbols[symbol].empty()) {
        text.append(text.empty() ? "(" : " (").append(grammar_.symbols[symbol]);
        ++brackets;
      }
      if (symbol == bottom) break;
    }
    if (j == i + 1) {
      write_word(i);
    } else {
      write_item(steps_.parts + best_last_step(bottom, i, j), i, j);
    }
    text.append(brackets, ')');
  }

  std::string text;

 private:
  using Chain = Weights<Likeliest>::Chain;

  struct Best {
    void offer(int candidate, double worth) {
      if (worth > value) *this = {candidate, worth};
    }

    int choice = 0;
    double value = -infinity;
  };

  void write_word(int i) { text.append(" ").append(words_[i]); }

  void write_item(int item, int i, int j) {
    if (item < steps_.parts) return write_part(item, i, j);
    const int step = item - steps_.parts;
    const int middle = best_middle(step, i, j).choice;
    write_item(steps_.from[step], i, middle);
    write_part(steps_.over[step], middle, j);
  }

  [[nodiscard]] std::span<const Chain> chains_from(int top) const {
    return std::ranges::equal_range(chart_.weights.chains, top, {}, &Chain::top);
  }

  [[nodiscard]] int best_bottom(int top, std::span<const double> direct) const {
    Best best;
    for (const Chain& chain : chains_from(top)) best.offer(chain.bottom, chain.weight + direct[chain.bottom]);
    return best.choice;
  }

  [[nodiscard]] int next_toward(int top, int bottom) const {
    Best best;
    for (const int r : grammar_.unary_rules) {
      const int next = grammar_.rules[r].right[0];
      if (grammar_.rules[r].left != top) continue;
      for (const Chain& chain : chains_from(next)) {
        if (chain.bottom == bottom) best.offer(next, chart_.weights.rules[r] + chain.weight);
      }
    }
    return best.choice;
  }

  [[nodiscard]] int best_last_step(int symbol, int i, int j) const {
    Best best;
    for (const int r : grammar_.rules_of_symbol[symbol]) {
      const int step = steps_.last_of_rule[r];
      if (step >= 0) best.offer(step, chart_.weights.rules[r] + best_middle(step, i, j).value);
    }
    return best.choice;
  }

  [[nodiscard]] Best best_middle(int step, int i, int j) const {
    Best best;
    for (int middle = i + 1; middle < j; ++middle) {
      const double right = chart_.at(middle, j).whole[steps_.over[step]];
      if (right == -infinity) continue;
      const auto& open = chart_.at(i, middle).open;
      const auto left = std::ranges::lower_bound(open, steps_.from[step], {}, &Chart<Likeliest>::Open::item);
      if (left != open.end() && left->item == steps_.from[step]) best.offer(middle, left->value + right);
    }
    return best;
  }

  const Chart<Likeliest>& chart_;
  const Grammar& grammar_;
  const Steps& steps_;
  std::span<const std::string_view> words_;
};

}  // namespace

double Parser::log_probability(const Cell& cell) const {
  if (!cell.is_tree()) return expect(grammar_.terminals_of(cell.words), 0, {});
  const std::vector<int> used = grammar_.derivation_of(cell);
  double sum = used.empty() ? -infinity : 0;
  for (const int r : used) sum += logarithmic_.rules[r];
  return sum;
}

double Parser::expect(std::span<const int> sentence, double weight, std::span<double> counts) const {
  constexpr double safe = 1e-250;  // beside a total above this, whatever underflowed is negligible
  if (std::ranges::min(sentence) == Grammar::none) return -infinity;
  if (const Chart chart(grammar_, plain_, sentence); chart.total() > safe) {
    if (!counts.empty()) Outside(chart, weight, counts).run();
    return std::log(chart.total());
  }
  const Chart chart(grammar_, logarithmic_, sentence);
  if (!counts.empty() && chart.total() > -infinity) Outside(chart, weight, counts).run();
  return chart.total();
}

std::string Parser::best_parse(std::span<const std::string_view> words) const {
  const std::vector<int> sentence = grammar_.terminals_of(words);
  if (std::ranges::min(sentence) == Grammar::none) return {};
  const Chart chart(grammar_, likeliest_, sentence);
  if (chart.total() == -infinity) return {};
  ParseWriter writer(chart, words);
  writer.write_part(grammar_.start, 0, chart.length());
  return std::move(writer.text);
}

}  // namespace gdm::plugins
