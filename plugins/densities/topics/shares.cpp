#include "shares.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <gdm/jet.hpp>
#include <gdm/vector_math.hpp>
#include <numeric>

namespace gdm::plugins {
namespace {

constexpr int lanes = TopicTable::lanes;
using Vector = Eigen::Array<double, lanes, 1>;

Vector load(const double* from) { return Eigen::Map<const Vector>(from); }

/// Adds count * row / (own . row) to `sums` for up to `lanes` members, which share one division. Writes the products.
[[gnu::always_inline]] inline void add_ratios(const std::int32_t* members, const double* counts, std::size_t size,
                                              std::span<const double> own, const TopicTable& others, double* sums,
                                              double* products) {
  const double* rows[lanes];
  Vector amounts;
  Vector partial[lanes];
  for (std::size_t i = 0; i < lanes; ++i) {
    rows[i] = others[members[std::min(i, size - 1)]].data();
    amounts[i] = i < size ? counts[i] : 0;
    partial[i].setZero();
  }
  for (std::size_t k = 0; k < own.size(); k += lanes) {
    for (int i = 0; i < lanes; ++i) partial[i] += load(own.data() + k) * load(rows[i] + k);
  }
  const Vector dots(partial[0].sum(), partial[1].sum(), partial[2].sum(), partial[3].sum());
  const Vector ratios = amounts / dots;
  for (std::size_t k = 0; k < own.size(); k += lanes) {
    Vector sum = load(sums + k);
    for (int i = 0; i < lanes; ++i) sum += ratios[i] * load(rows[i] + k);
    Eigen::Map<Vector>(sums + k) = sum;
  }
  Eigen::Map<Vector>{products} = dots;
}

/// Returns the largest digamma(alpha + count), by which the shares are scaled.
double write_log_shares(std::span<const double> counts, double alpha, std::span<double> logs) {
  std::ranges::transform(counts, logs.begin(), [&](double count) { return digamma(alpha + count); });
  return std::ranges::max(logs);
}

void exponentiate(std::span<double> logs, double largest) {
  for (double& each : logs) each = exp_nonpositive(each - largest);
}

}  // namespace

TopicTable::TopicTable(std::span<const double> numbers, int topics) : TopicTable(std::ssize(numbers) / topics, topics) {
  for (std::ptrdiff_t row = 0; row < rows_; ++row) std::copy_n(&numbers[row * topics], topics, (*this)[row].begin());
}

double divide(Bag bag, std::span<const double> own, const TopicTable& others, std::span<double> totals, bool measure) {
  constexpr std::size_t batch = 64;  // logarithms are taken together, so that they vectorise
  std::ranges::fill(totals, 0);
  double sum = 0;
  for (std::size_t first = 0; first < bag.members.size(); first += batch) {
    const std::size_t size = std::min(batch, bag.members.size() - first);
    const std::int32_t* members = &bag.members[first];
    const double* counts = &bag.counts[first];
    double products[batch];
    std::size_t i = 0;
    for (; i + lanes <= size; i += lanes)
      add_ratios(members + i, counts + i, lanes, own, others, totals.data(), products + i);
    if (i < size) add_ratios(members + i, counts + i, size - i, own, others, totals.data(), products + i);
    if (!measure) continue;
#pragma omp simd reduction(+ : sum)
    for (std::size_t j = 0; j < size; ++j) sum += counts[j] * std::log(products[j]);
  }
  for (std::size_t k = 0; k < own.size(); ++k) totals[k] *= own[k];
  return sum;
}

// The bound is sum_w n_w log sum_k exp(E log share_k) p_k(w) - KL(Dirichlet(alpha + counts) | Dirichlet(alpha)).
// As the counts sum to the document's length, the digammas of the total cancel.
double expect_shares(std::span<const double> counts, double alpha, std::span<double> shares) {
  const double largest = write_log_shares(counts, alpha, shares);
  const auto topics = static_cast<double>(counts.size());
  double rest = gdm::lgamma(topics * alpha) - topics * gdm::lgamma(alpha) -
                gdm::lgamma(std::accumulate(counts.begin(), counts.end(), topics * alpha));
  for (std::size_t k = 0; k < counts.size(); ++k)
    rest += gdm::lgamma(alpha + counts[k]) - counts[k] * (shares[k] - largest);
  exponentiate(shares, largest);
  return rest;
}

double infer_counts(Bag document, const TopicTable& words, double alpha, std::span<double> counts) {
  constexpr int most_steps = 1000;
  constexpr double tolerance = 1e-5;  // the share of the words that may still change topic in a step
  const double length = std::accumulate(document.counts.begin(), document.counts.end(), 0.0);
  std::ranges::fill(counts, length / words.topics());
  if (length == 0) return 0;
  TopicTable scratch(2, words.topics());
  const std::span<double> shares = scratch[0];
  const std::span<double> next = scratch[1];
  for (int step = 0; step < most_steps; ++step) {
    exponentiate(shares, write_log_shares(counts, alpha, shares));
    divide(document, shares, words, next, false);
    double moved = 0;
    for (std::size_t k = 0; k < counts.size(); ++k) moved += std::abs(next[k] - counts[k]);
    std::ranges::copy(next, counts.begin());
    if (moved <= tolerance * length) break;
  }
  const double rest = expect_shares(counts, alpha, shares);
  return rest + divide(document, shares, words, next, true);
}

}  // namespace gdm::plugins
