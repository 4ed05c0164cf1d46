#include "merging.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace gdm::plugins {
namespace {

using Counts = std::vector<double>;

Counts column_of(const TopicTable& table, int topic) {
  Counts counts(table.rows());
  for (std::ptrdiff_t row = 0; row < table.rows(); ++row) counts[row] = table[row][topic];
  return counts;
}

double total_of(const Counts& counts) { return std::accumulate(counts.begin(), counts.end(), 0.0); }

/// Pearson's phi^2 of the table with these two columns: 0 if they are proportional, and 1 if they never overlap.
double contrast(const Counts& a, const Counts& b, double total_a, double total_b) {
  double overlap = 0;
#pragma omp simd reduction(+ : overlap)
  for (std::size_t i = 0; i < a.size(); ++i) overlap += a[i] * (b[i] / (a[i] + b[i] + 1e-300));
  return std::max(0.0, 1 - overlap / total_a - overlap / total_b);
}

struct Topic {
  void absorb(const Topic& other) {
    std::ranges::transform(words, other.words, words.begin(), std::plus());
    std::ranges::transform(documents, other.documents, documents.begin(), std::plus());
    size += other.size;
  }

  Counts words;
  Counts documents;
  double size = total_of(words);
};

/// About the log-likelihood that joining loses: the information that, within these two topics, a word's document gives
/// about the word. It is small if they have the same words, or the same documents, or if one is small.
double cost_of_joining(const Topic& a, const Topic& b) {
  if (std::min(a.size, b.size) <= 1e-100 * std::max(a.size, b.size)) return 0;
  const double entropy = a.size * std::log1p(b.size / a.size) + b.size * std::log1p(a.size / b.size);
  return entropy * contrast(a.words, b.words, a.size, b.size) * contrast(a.documents, b.documents, a.size, b.size);
}

}  // namespace

TopicTable merge_topics(const TopicTable& by_word, const TopicTable& by_document, int topics) {
  std::vector<Topic> all;
  std::vector<std::vector<double>> costs(by_word.topics());  // with each earlier topic
  for (int k = 0; k < by_word.topics(); ++k) {
    all.push_back({.words = column_of(by_word, k), .documents = column_of(by_document, k)});
    for (int j = 0; j < k; ++j) costs[k].push_back(cost_of_joining(all[k], all[j]));
  }
  while (std::ssize(all) > topics) {
    int gone = 1;
    int kept = 0;
    for (int k = 1; k < std::ssize(all); ++k) {
      const auto cheapest = std::ranges::min_element(costs[k]);
      if (*cheapest >= costs[gone][kept]) continue;
      gone = k;
      kept = static_cast<int>(cheapest - costs[k].begin());
    }
    all[kept].absorb(all[gone]);
    for (int k = gone + 1; k < std::ssize(all); ++k) costs[k].erase(costs[k].begin() + gone);
    costs.erase(costs.begin() + gone);
    all.erase(all.begin() + gone);
    for (int k = 0; k < std::ssize(all); ++k) {
      if (k != kept) costs[std::max(k, kept)][std::min(k, kept)] = cost_of_joining(all[k], all[kept]);
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Topic::size);
  TopicTable joined(by_word.rows(), topics);
  for (std::ptrdiff_t word = 0; word < joined.rows(); ++word) {
    for (int k = 0; k < topics; ++k) joined[word][k] = all[k].words[word];
  }
  return joined;
}

}  // namespace gdm::plugins
