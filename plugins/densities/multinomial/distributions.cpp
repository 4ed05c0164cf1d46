#include "distributions.hpp"

#include <boost/math/special_functions/gamma.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <gdm/jet.hpp>

namespace gdm::plugins {
namespace {

double log_factorial(double n) {
  static const auto small = [] {
    std::array<double, 256> table;
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = gdm::lgamma(static_cast<double>(i + 1));
    return table;
  }();
  return n < small.size() ? small[static_cast<std::size_t>(n)] : gdm::lgamma(n + 1);
}

double draw_poisson(double mean, Random& random) {
  return mean > 0 ? static_cast<double>(boost::random::poisson_distribution<std::int64_t>(mean)(random)) : 0;
}

double poisson_interval(double lower, double upper, double mean) {
  const auto tail = [&](double x, bool above) -> double {
    if (x < 0) return above ? 1 : 0;
    if (mean == 0 || x > 1e3 * (mean + 1)) return above ? 0 : 1;
    return above ? boost::math::gamma_p(std::floor(x) + 1, mean) : boost::math::gamma_q(std::floor(x) + 1, mean);
  };
  return std::max(lower > mean ? tail(lower, true) - tail(upper, true) : tail(upper, false) - tail(lower, false), 0.0);
}

}  // namespace

Length::Length(const Options& options) {
  if (options.find("length") != nullptr) mean_ = options.number("length", 0);
  if (mean_ && !contains(nonnegative, *mean_)) throw ArgumentError("length", "'length' must be 0 or more");
}

double Length::mean() const {
  if (!mean_)
    throw Error("'multinomial' has a fixed 'p', so it has learned no total for a row; give it one, as in length = 20");
  if (*mean_ > highest) throw Error("'multinomial' cannot draw totals above 1e15; give it a smaller 'length'");
  return *mean_;
}

SparseMultinomial::SparseMultinomial(const Layout& layout, const Value& p)
    : logs_(p, layout.levels, WordTable::Amount::counted, [](double own) { return std::log(own); }),
      sums_(logs_.levels(), logs_.words()),
      length_(layout.options) {}

void SparseMultinomial::score(const Block& block, Groups groups, Panel scores, Need need) const {
  logs_.add_sums(block, groups, scores);
  if (need == Need::relative) return;
  const Cells& cells = block.columns[0];
  std::array<double, block_rows> coefficients{};
  for (int row = 0; row < block.rows; ++row) {
    double total = 0;
    for (std::uint32_t entry = cells.starts[row]; entry < cells.starts[row + 1]; ++entry) {
      total += cells.numbers[entry];
      coefficients[row] -= log_factorial(cells.numbers[entry]);
    }
    coefficients[row] += log_factorial(total);
  }
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) scores[group.slot][group.row(i)] += coefficients[group.row(i)];
  }
}

bool SparseMultinomial::sample(const Block& block, Groups groups, std::span<Random> by_row,
                               std::span<CellWriter> columns) const {
  const auto p = [&](std::ptrdiff_t level, std::ptrdiff_t word) { return std::exp(logs_.weight(level, word)); };
  draw_words(
      block.rows, groups, by_row, [&](int level) { return sums_.along(logs_.own(level), p); }, length_.mean(),
      [](double mean, Random& random) { return 1 + draw_poisson(mean, random); }, columns[0]);
  return true;
}

double share_present(const Block& block, int row, std::span<const double> p) {
  double share = 0;
  for (std::size_t j = 0; j < p.size(); ++j) share += std::isnan(block.columns[j].numbers[row]) ? 0 : p[j];
  return share;
}

CountRow::CountRow(const Block& block, int row) {
  for (const Cells& cells : block.columns) {
    const double x = cells.numbers[row];
    if (std::isnan(x)) {
      ++gaps;
    } else {
      total += x;
      inside = inside && contains(count, x);
    }
  }
}

DenseMultinomial::DenseMultinomial(const Layout& layout, const Value& p) : p_(p), logs_(p), length_(layout.options) {
  for (double& number : logs_.numbers) number = std::log(number);
}

void DenseMultinomial::score(const Block& block, Groups groups, Panel scores, Need need) const {
  std::array<double, block_rows> totals{};
  std::array<double, block_rows> coefficients{};
  std::array<bool, block_rows> has_gaps{};
  for (const Cells& cells : block.columns) {
    for (int row = 0; row < block.rows; ++row) {
      const double x = cells.numbers[row];
      if (contains(count, x) && x < infinity) {
        totals[row] += x;
        if (need == Need::absolute) coefficients[row] -= log_factorial(x);
      } else if (std::isnan(x)) {
        has_gaps[row] = true;
      } else {
        coefficients[row] = -infinity;
      }
    }
  }
  for (int row = 0; row < block.rows && need == Need::absolute; ++row) coefficients[row] += log_factorial(totals[row]);

  const bool complete = std::ranges::all_of(block.columns, &Cells::complete);
  std::array<double, block_rows> buffer;
  std::array<double, block_rows> sums;
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) sums[i] = coefficients[group.row(i)];
    for (std::size_t j = 0; j < block.columns.size(); ++j) {
      const double* x = group.gather(block.columns[j].numbers, buffer.data());
      const double log = logs_.at(group.level)[j];
      for (int i = 0; i < group.size; ++i) sums[i] += x[i] > 0 ? x[i] * log : 0;
    }
    for (int i = 0; i < group.size && !complete; ++i) {
      const int row = group.row(i);
      if (has_gaps[row] && totals[row] > 0 && sums[i] > -infinity)
        sums[i] -= totals[row] * std::log(share_present(block, row, p_.at(group.level)));
    }
    for (int i = 0; i < group.size; ++i) sums[i] = std::isnan(sums[i]) ? -infinity : sums[i];  // an overflow
    group.add_to(sums.data(), scores[group.slot]);
  }
}

bool DenseMultinomial::probability(const Block& /*block*/, int column, Groups groups, const double* lower,
                                   const double* upper, Panel out) const {
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      out[group.slot][row] = poisson_interval(lower[row], upper[row], rate(group.level, column));
    }
  }
  return true;
}

bool DenseMultinomial::moments(const Block& /*block*/, int column, Groups groups, Panel means, Panel variances) const {
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i)
      means[group.slot][group.row(i)] = variances[group.slot][group.row(i)] = rate(group.level, column);
  }
  return true;
}

bool DenseMultinomial::sample(const Block& /*block*/, Groups groups, std::span<Random> by_row,
                              std::span<CellWriter> columns) const {
  for (const Group& group : groups) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      for (int i = 0; i < group.size; ++i) {
        double& cell = columns[j].numbers[group.row(i)];
        if (std::isnan(cell)) cell = draw_poisson(rate(group.level, j), by_row[group.row(i)]);
      }
    }
  }
  return true;
}

}  // namespace gdm::plugins
