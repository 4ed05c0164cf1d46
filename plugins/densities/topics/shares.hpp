#pragma once

// Mean-field inference for one document (Blei, Ng and Jordan 2003). Its shares of the topics get the posterior
// Dirichlet(gamma), and each of its words is divided among the topics in proportion to exp(E log share) * p(word).

#include <cstdint>
#include <span>
#include <vector>

namespace gdm::plugins {

/// The words of a document or the documents of a word, with their counts.
struct Bag {
  std::span<const std::int32_t> members;
  std::span<const double> counts;
};

/// A number for each topic in each row. Rows are padded with zeros to whole vectors.
class TopicTable {
 public:
  static constexpr int lanes = 4;

  TopicTable(std::ptrdiff_t rows, int topics)
      : rows_(rows), topics_(topics), stride_((topics + lanes - 1) / lanes * lanes), numbers_(rows * stride_) {}
  /// From rows that lie end to end.
  TopicTable(std::span<const double> numbers, int topics);

  [[nodiscard]] std::ptrdiff_t rows() const { return rows_; }
  [[nodiscard]] int topics() const { return topics_; }
  std::span<double> operator[](std::ptrdiff_t row) { return {numbers_.data() + row * stride_, size()}; }
  std::span<const double> operator[](std::ptrdiff_t row) const { return {numbers_.data() + row * stride_, size()}; }

 private:
  [[nodiscard]] std::size_t size() const { return topics_; }

  std::ptrdiff_t rows_;
  int topics_;
  std::ptrdiff_t stride_;
  std::vector<double> numbers_;
};

/// Divides each member's count among the topics in proportion to own[k] * others[member][k], and writes the totals.
/// `own` and `totals` are rows of tables. If `measure`, returns the sum of count * log(own . others[member]).
double divide(Bag bag, std::span<const double> own, const TopicTable& others, std::span<double> totals, bool measure);

/// Writes exp(E log share) under Dirichlet(alpha + counts), scaled so that the largest is 1. Returns what the
/// variational bound of a document with these counts adds to the measure of `divide`.
double expect_shares(std::span<const double> counts, double alpha, std::span<double> shares);

/// Writes how many of a document's words each topic is expected to have, to a row of a table. Returns the bound on the
/// log-probability of its words in one order.
double infer_counts(Bag document, const TopicTable& words, double alpha, std::span<double> counts);

}  // namespace gdm::plugins
