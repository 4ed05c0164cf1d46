#pragma once

#include <gdm/rows.hpp>

#include "tokeniser.hpp"

namespace gdm::plugins {

/// The weighted count of each term in a column of texts.
class TermTotals final : public Accumulator {
 public:
  explicit TermTotals(std::size_t ngrams) : tokeniser_(ngrams) {}

  void add(const Block& block, const Group& rows) override {
    for (int member = 0; member < rows.size; ++member) {
      const int row = rows.row(member);
      const double weight = rows.weight(row);
      if (weight <= 0) continue;
      tokeniser_.for_each_term(block.columns[0].texts[row], [&](const Dictionary::Key& term) { count(term, weight); });
    }
  }

  void merge(Accumulator& later) override {
    const auto& other = static_cast<TermTotals&>(later);
    for (std::int32_t code = 0; code < other.terms_.size(); ++code)
      count(Dictionary::Key(other.terms_[code]), other.totals_[code]);
  }

  /// The terms with a total of `least` or more, by code point, which is the order of their bytes in UTF-8.
  [[nodiscard]] std::vector<std::string> vocabulary(double least) const {
    constexpr double rounding = 1e-12;  // twenty weights of 0.1 reach 2
    std::vector<std::string_view> kept;
    for (std::int32_t code = 0; code < terms_.size(); ++code) {
      if (totals_[code] >= least * (1 - rounding)) kept.push_back(terms_[code]);
    }
    std::ranges::sort(kept);
    return {kept.begin(), kept.end()};
  }

 private:
  void count(const Dictionary::Key& term, double weight) {
    const std::int32_t code = terms_.insert(term);
    if (code == std::ssize(totals_)) totals_.push_back(0);
    totals_[code] += weight;
  }

  Tokeniser tokeniser_;
  Dictionary terms_;
  std::vector<double> totals_;
};

}  // namespace gdm::plugins
