#include "train/diagnostics.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <limits>
#include <vector>

namespace gdm {
namespace {

using Eigen::Index;
using Chains = Eigen::MatrixXd;  // a column for each

struct Entry {
  double value;
  Index place;
  bool operator<(const Entry& other) const { return value < other.value; }
};

/// Each half of a chain as a chain of its own, without the middle draw of an odd number.
Chains split(const Eigen::Map<const Chains>& chains) {
  const Index half = chains.rows() / 2;
  Chains halves(half, 2 * chains.cols());
  halves << chains.topRows(half), chains.bottomRows(half);
  return halves;
}

std::vector<Entry> in_order(const Chains& chains) {
  std::vector<Entry> entries(chains.size());
  for (Index i = 0; i < chains.size(); ++i) entries[i] = {chains(i), i};
  std::sort(entries.begin(), entries.end());
  return entries;
}

/// The distances of ordered entries from their median, in order. Their number is even.
std::vector<Entry> folded(std::vector<Entry> entries) {
  const auto middle = entries.begin() + std::ssize(entries) / 2;
  const double median = (middle[-1].value + middle->value) / 2;
  for (Entry& entry : entries) entry.value = std::abs(entry.value - median);
  std::reverse(entries.begin(), middle);
  std::inplace_merge(entries.begin(), middle, entries.end());
  return entries;
}

/// Blom's normal scores of the ranks 1, 1.5, 2, ..., count. They are kept, as every parameter of a fit asks for the
/// same.
const std::vector<double>& normal_scores(Index count) {
  thread_local std::vector<double> scores;
  if (std::ssize(scores) != 2 * count - 1) {
    scores.resize(2 * count - 1);
    for (Index i = 0; i < std::ssize(scores); ++i) {
      scores[i] = quantile(boost::math::normal(), (1 + 0.5 * i - 0.375) / (count + 0.25));
    }
  }
  return scores;
}

/// Ties share their mean rank.
Chains rank_normalised(const std::vector<Entry>& ordered, Index length) {
  const Index count = std::ssize(ordered);
  const std::vector<double>& scores = normal_scores(count);
  Chains chains(length, count / length);
  for (Index first = 0, end = 0; first < count; first = end) {
    while (end < count && ordered[end].value == ordered[first].value) ++end;
    for (Index i = first; i < end; ++i) chains(ordered[i].place) = scores[first + end - 1];
  }
  return chains;
}

/// The variance within chains, and the estimate of the whole variance that adds the spread between them.
class Variances {
 public:
  explicit Variances(Chains chains) : centred_(std::move(chains)) {
    const Eigen::RowVectorXd means = centred_.colwise().mean();
    centred_.rowwise() -= means;
    const double length = centred_.rows();
    within_ = autocovariance(0) * length / (length - 1);
    whole_ = within_ * (length - 1) / length + (means.array() - means.mean()).square().sum() / (means.size() - 1);
  }

  [[nodiscard]] double r_hat() const { return std::sqrt(whole_ / within_); }

  /// Sums the autocorrelations in pairs while these are positive, and makes the pairs fall (Geyer 1992).
  [[nodiscard]] double effective_size() const {
    const double count = centred_.size();
    if (whole_ == 0) return count;
    double even = 1;
    double pair = even + autocorrelation(1);
    double least = pair;
    double sum = 0;
    for (Index lag = 2; lag < centred_.rows() - 2 && pair > 0; lag += 2) {
      least = std::min(least, pair);
      sum += least;
      even = autocorrelation(lag);
      pair = even + autocorrelation(lag + 1);
    }
    const double time = 2 * sum - 1 + (even > 0 || pair >= 0 ? even : 0);
    return count / std::max(time, 1 / std::log10(count));
  }

 private:
  [[nodiscard]] double autocovariance(Index lag) const {
    const Index overlap = centred_.rows() - lag;
    double sum = 0;
    for (const auto& chain : centred_.colwise()) sum += chain.head(overlap).dot(chain.tail(overlap));
    return sum / centred_.size();
  }

  [[nodiscard]] double autocorrelation(Index lag) const { return 1 - (within_ - autocovariance(lag)) / whole_; }

  Chains centred_;
  double within_ = 0;
  double whole_ = 0;
};

/// The effective size for a quantile. The draws at or below it are those at or below the last draw that it passes.
double effective_size_at(double probability, std::vector<double>& draws, const Chains& halves) {
  const auto last = draws.begin() + static_cast<Index>(probability * (std::ssize(draws) - 1));
  std::nth_element(draws.begin(), last, draws.end());
  return Variances((halves.array() <= *last).cast<double>()).effective_size();
}

}  // namespace

ChainDiagnostics diagnose(std::span<const double> draws, int chains) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  const Eigen::Map<const Chains> whole(draws.data(), chains > 0 ? std::ssize(draws) / chains : 0, std::max(chains, 0));
  if (whole.rows() < 4 || !whole.allFinite() || whole.minCoeff() == whole.maxCoeff())
    return {unknown, unknown, unknown};

  const Chains halves = split(whole);
  const std::vector<Entry> ordered = in_order(halves);
  const Variances bulk(rank_normalised(ordered, halves.rows()));
  const Variances spread(rank_normalised(folded(ordered), halves.rows()));
  std::vector<double> pool(draws.begin(), draws.end());
  return {.r_hat = std::fmax(bulk.r_hat(), spread.r_hat()),
          .ess_bulk = bulk.effective_size(),
          .ess_tail = std::min(effective_size_at(0.05, pool, halves), effective_size_at(0.95, pool, halves))};
}

}  // namespace gdm
