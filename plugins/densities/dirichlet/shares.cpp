#include "shares.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <gdm/jet.hpp>
#include <numeric>

namespace gdm::plugins {
namespace {

/// Given the cells present, a missing cell is rest * Beta(own, others).
struct MissingShare {
  MissingShare(const Block& block, int row, int column, std::span<const double> alpha)
      : rest(ShareRow(block, row).rest()), own(alpha[column]) {
    for (int j = 0; j < std::ssize(alpha); ++j) others += j != column && block.columns[j].missing(row) ? alpha[j] : 0;
  }

  [[nodiscard]] double probability(double lower, double upper) const {
    if (others == 0 || rest == 0) return lower < rest && rest <= upper ? 1 : 0;
    const double from = std::clamp(lower / rest, 0.0, 1.0);
    const double to = std::clamp(upper / rest, from, 1.0);
    using boost::math::ibeta, boost::math::ibetac;
    return from > own / (own + others) ? ibetac(own, others, from) - ibetac(own, others, to)
                                       : ibeta(own, others, to) - ibeta(own, others, from);
  }

  double rest;
  double own;
  double others = 0;
};

/// Gamma(shape) = Gamma(shape + 1) U^(1 / shape), whose logarithm does not underflow under a small shape.
double draw_log_gamma(double shape, Random& random) {
  const double larger = boost::random::gamma_distribution<double>(shape + 1)(random);
  return std::log(larger) + std::log(random.uniform()) / shape;
}

}  // namespace

ShareRow::ShareRow(const Block& block, int row) {
  for (const Cells& cells : block.columns) {
    const double x = cells.numbers[row];
    if (std::isnan(x)) {
      ++gaps;
    } else {
      sum += x;
      inside = inside && contains(unit, x);
    }
  }
}

bool ShareRow::adds_up(std::size_t columns) const {
  const double rounding = std::min(0.005 * static_cast<double>(columns), 0.05) + 1e-12;  // of cells with two decimals
  return gaps > 0 ? sum < 1 : std::abs(sum - 1) <= rounding;
}

double alpha_of_gaps(const Block& block, int row, std::span<const double> alpha) {
  double sum = 0;
  for (std::size_t j = 0; j < alpha.size(); ++j) sum += block.columns[j].missing(row) ? alpha[j] : 0;
  return sum;
}

DirichletShares::DirichletShares(const Value& alpha) : alpha_(alpha), log_gammas_(alpha) {
  for (double& number : log_gammas_.numbers) {
    if (!is_valid_alpha(number)) throw ArgumentError("alpha", "'alpha' must be from 1e-100 to 1e100");
    number = gdm::lgamma(number);
  }
}

void DirichletShares::score(const Block& block, Groups groups, Panel scores, Need /*need*/) const {
  const std::size_t columns = block.columns.size();
  thread_local std::vector<ShareRow> rows;
  thread_local std::vector<double> logs;
  rows.clear();
  logs.clear();
  for (int row = 0; row < block.rows; ++row) {
    const double whole = rows.emplace_back(block, row).whole();
    for (const Cells& cells : block.columns) logs.push_back(std::log(cells.numbers[row] / whole));
  }
  for (const Group& group : groups) {
    const std::span<const double> alpha = alpha_.at(group.level);
    const std::span<const double> log_gammas = log_gammas_.at(group.level);
    const double log_gamma_of_sum = gdm::lgamma(std::accumulate(alpha.begin(), alpha.end(), 0.0));
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      const ShareRow& shares = rows[row];
      if (shares.gaps == std::ssize(alpha)) continue;
      double value = log_gamma_of_sum;
      for (std::size_t j = 0; j < columns; ++j) {
        if (const double log = logs[row * columns + j]; !std::isnan(log)) value += (alpha[j] - 1) * log - log_gammas[j];
      }
      if (shares.gaps > 0) {
        const double of_gaps = alpha_of_gaps(block, row, alpha);
        value += (of_gaps - 1) * std::log(shares.rest()) - gdm::lgamma(of_gaps);
      }
      scores[group.slot][row] += shares.inside && shares.adds_up(columns) ? value : -infinity;
    }
  }
}

// By alpha[j]: digamma(sum alpha) - digamma(alpha[j]) + log x[j], where the gaps together stand in for each of them.
void DirichletShares::add_slopes(const Block& block, Groups groups, Value& slopes) const {
  std::vector<double> digammas(alpha_.size);
  for (const Group& group : groups) {
    const std::span<const double> alpha = alpha_.at(group.level);
    const std::span<double> out = slopes.at(group.level);
    std::ranges::transform(alpha, digammas.begin(), digamma);
    const double of_sum = digamma(std::accumulate(alpha.begin(), alpha.end(), 0.0));
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      const double weight = group.weight(row);
      const ShareRow shares(block, row);
      if (weight == 0 || shares.gaps == std::ssize(alpha) || !shares.inside || !shares.adds_up(alpha.size())) continue;
      const double of_gaps = shares.gaps > 0 ? std::log(shares.rest()) - digamma(alpha_of_gaps(block, row, alpha)) : 0;
      for (std::size_t j = 0; j < alpha.size(); ++j) {
        const double x = block.columns[j].numbers[row];
        out[j] += weight * (of_sum + (std::isnan(x) ? of_gaps : std::log(x / shares.whole()) - digammas[j]));
      }
    }
  }
}

bool DirichletShares::probability(const Block& block, int column, Groups groups, const double* lower,
                                  const double* upper, Panel out) const {
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      out[group.slot][row] =
          MissingShare(block, row, column, alpha_.at(group.level)).probability(lower[row], upper[row]);
    }
  }
  return true;
}

bool DirichletShares::moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const {
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      const MissingShare share(block, row, column, alpha_.at(group.level));
      const double total = share.own + share.others;
      const double mean = means[group.slot][row] = share.rest * share.own / total;
      variances[group.slot][row] = mean * share.rest * (share.others / total) / (total + 1);
    }
  }
  return true;
}

// The missing cells divide the rest in proportion to independent gamma draws.
bool DirichletShares::sample(const Block& block, Groups groups, std::span<Random> by_row,
                             std::span<CellWriter> columns) const {
  std::vector<double*> cells;
  std::vector<double> draws;
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      const double rest = ShareRow(block, row).rest();
      cells.clear();
      draws.clear();
      for (std::size_t j = 0; j < columns.size(); ++j) {
        if (!block.columns[j].missing(row)) continue;
        cells.push_back(&columns[j].numbers[row]);
        draws.push_back(draw_log_gamma(alpha_.at(group.level)[j], by_row[row]));
      }
      if (draws.empty()) continue;
      const double largest = std::ranges::max(draws);
      double total = 0;
      for (double& draw : draws) total += draw = std::exp(draw - largest);
      // Rounding must not put a draw outside the support.
      for (std::size_t m = 0; m < cells.size(); ++m)
        *cells[m] = std::clamp(rest * draws[m] / total, 1e-300, 1 - 0x1p-53);
    }
  }
  return true;
}

}  // namespace gdm::plugins
