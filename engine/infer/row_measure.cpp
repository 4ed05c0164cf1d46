#include "infer/row_measure.hpp"

#include <fmt/format.h>

#include <boost/container/small_vector.hpp>
#include <boost/math/quadrature/tanh_sinh.hpp>

#include "infer/inversion.hpp"

namespace gdm {
namespace {

constexpr std::size_t most_integrals = 3;  // columns of one joint density that a question may bound

}  // namespace

bool is_inside(const std::vector<Interval>& intervals, double x) {
  return std::ranges::any_of(intervals, [&](Interval interval) { return interval.lower < x && x <= interval.upper; });
}

void refuse_to_measure(const Factor& factor) {
  throw Error(
      fmt::format("'{}' cannot give the probabilities or the mean of one of its columns; gdm sample can draw them",
                  factor.density().name()));
}

RowMeasure::RowMeasure(const Factor& factor, const Distribution& distribution, int level, const Block& block, int row)
    : factor_(&factor), distribution_(&distribution), level_(level) {
  for (const Cells& cells : block.columns)
    cells_.size() < factor.children.size() ? cells_.push_back(cells.numbers[row]) : inputs_.push_back(cells.from(row));
}

void RowMeasure::drop_present(Region& region) const {
  std::erase_if(region, [&](const auto& bounds) { return !std::isnan(cells_[bounds.first]); });
}

void RowMeasure::ask(const std::function<bool(const Block&, Groups)>& method) const {
  boost::container::small_vector<Cells, 8> columns;
  for (const double& cell : cells_) columns.push_back({.numbers = &cell, .complete = !std::isnan(cell)});
  columns.insert(columns.end(), inputs_.begin(), inputs_.end());
  const Group group{.level = level_, .size = 1};
  if (!method({.rows = 1, .columns = {columns.data(), columns.size()}}, {&group, 1})) refuse_to_measure(*factor_);
}

double RowMeasure::probability(int column, Interval interval) const {
  double result = 0;
  if (interval.lower >= interval.upper) return 0;
  ask([&](const Block& block, Groups groups) {
    return distribution_->probability(block, column, groups, &interval.lower, &interval.upper, {.data = &result});
  });
  return result;
}

double RowMeasure::probability(int column, const std::vector<Interval>& intervals) const {
  double sum = 0;
  for (const Interval interval : intervals) sum += probability(column, interval);
  return sum;
}

std::pair<double, double> RowMeasure::moments(int column) const {
  std::pair<double, double> result;
  ask([&](const Block& block, Groups groups) {
    return distribution_->moments(block, column, groups, {.data = &result.first}, {.data = &result.second});
  });
  return result;
}

double RowMeasure::quantile(int column, const std::vector<Interval>& intervals, double share) const {
  const double total = probability(column, intervals);
  const auto share_below = [&](double x) {
    double sum = 0;
    for (const Interval interval : intervals)
      sum += probability(column, {.lower = interval.lower, .upper = std::min(x, interval.upper)});
    return sum / total;
  };
  const auto [mean, variance] = moments(column);
  const double guess = std::clamp(std::isfinite(mean) ? mean : 0, intervals.front().lower, intervals.back().upper);
  QuantileSearch search(share, guess, std::sqrt(variance), factor_->density()->support());
  while (!search.done()) search.take(share_below(search.x()));
  if (!std::isnan(search.x())) return search.x();
  throw Error(
      fmt::format("the condition on '{}' is too far out in a tail to work with", factor_->layout.columns[column].name));
}

double RowMeasure::integrate(int column, const std::vector<Interval>& intervals,
                             const std::function<double(const RowMeasure&)>& function) const {
  RowMeasure row = *this;
  const auto at = [&](double x) { return row.cells_[column] = x, function(row); };
  constexpr double tail = 1e-13;
  double sum = 0;
  for (const Interval interval : intervals) {
    const double mass = probability(column, interval);
    if (!(mass > 0)) continue;
    if (factor_->density()->support() == count) {
      const double last = quantile(column, {interval}, 1 - tail);
      const double first = quantile(column, {interval}, tail);
      if (last - first > 1e7)
        throw Error("this question is intractable: it needs a sum over more than ten million values");
      for (int step = 0; step <= last - first; ++step)
        sum += probability(column, {.lower = first + step - 1, .upper = first + step}) * at(first + step);
    } else {
      // Over the share of the probability, the integrand has no peak to miss.
      boost::math::quadrature::tanh_sinh<double> rule(6);
      sum +=
          mass * rule.integrate(
                     [&](double share) { return at(quantile(column, {interval}, std::clamp(share, tail, 1 - tail))); },
                     0.0, 1.0, 1e-6);
    }
  }
  return sum;
}

double RowMeasure::probability(Region region) const {
  drop_present(region);
  if (region.empty()) return 1;
  if (region.size() > most_integrals) {
    throw Error(
        fmt::format("bounds on more than {} columns of one '{}' are intractable; count draws from gdm sample instead",
                    most_integrals, factor_->density().name()));
  }
  const auto first = region.extract(region.begin());
  if (region.empty()) return probability(first.key(), first.mapped());
  return integrate(first.key(), first.mapped(), [&](const RowMeasure& row) { return row.probability(region); });
}

double RowMeasure::mean(int column, Region region) const {
  drop_present(region);
  const double unbounded = moments(column).first;
  if (region.empty()) return unbounded;
  const double mass = probability(region);
  const std::vector<Interval> own = region.contains(column) ? region[column] : std::vector<Interval>(1);
  region.erase(column);
  if (!std::isfinite(unbounded) && (own.back().upper == infinity || own.front().lower == -infinity) &&
      !(own.back().upper < infinity && unbounded == infinity)) {
    return unbounded;
  }
  return integrate(column, own, [&](const RowMeasure& row) { return row.cells_[column] * row.probability(region); }) /
         mass;
}

/// The first column is drawn within its bounds, and the draw is kept if the others then fall within theirs.
std::vector<double> RowMeasure::draw(Region region, Random& random) const {
  drop_present(region);
  for (int attempt = 0; attempt < 100000; ++attempt) {
    RowMeasure row = *this;
    const auto falls_inside = [&](const Region::value_type& bounds) {
      const auto& [column, intervals] = bounds;
      row.cells_[column] = row.quantile(column, column == region.begin()->first ? intervals : std::vector<Interval>(1),
                                        random.uniform());
      return is_inside(intervals, row.cells_[column]);
    };
    if (std::ranges::all_of(region, falls_inside)) return row.cells_;
  }
  throw Error("the conditions are too unlikely together to draw from; widen them");
}

}  // namespace gdm
