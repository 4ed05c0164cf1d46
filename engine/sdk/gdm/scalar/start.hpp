#pragma once

// A start for the optimiser, for a density that does not say which of its parameters is a location or a scale.

#include <algorithm>
#include <gdm/scalar/traits.hpp>
#include <vector>

namespace gdm::scalar {

/// An evenly thinned sample of weighted values, and their extremes.
class Sketch {
 public:
  struct Item {
    double x, weight;
  };

  void add(const PresentCells& cells) {
    for (int i = 0; i < cells.size; ++i) {
      lowest_ = std::min(lowest_, cells.x[i]);
      highest_ = std::max(highest_, cells.x[i]);
    }
    for (; skip_ < cells.size; skip_ += step_) {
      items_.push_back({.x = cells.x[skip_], .weight = cells.weights != nullptr ? cells.weights[skip_] : 1});
    }
    skip_ -= cells.size;
    while (items_.size() > capacity) thin();
  }

  void merge(Sketch later) {
    while (step_ < later.step_) thin();
    while (later.step_ < step_) later.thin();
    items_.insert(items_.end(), later.items_.begin(), later.items_.end());
    while (items_.size() > capacity) thin();
    lowest_ = std::min(lowest_, later.lowest_);
    highest_ = std::max(highest_, later.highest_);
  }

  /// In increasing order. The extremes are there with a row's weight, since a start must give every row a density.
  [[nodiscard]] std::vector<Item> sorted() const {
    std::vector<Item> items = items_;
    for (const double x : {lowest_, highest_}) items.push_back({.x = x, .weight = 1e-3 / static_cast<double>(step_)});
    std::ranges::sort(items, {}, &Item::x);
    return items;
  }

 private:
  static constexpr std::size_t capacity = 128;

  void thin() {
    for (std::size_t i = 0; 2 * i < items_.size(); ++i) items_[i] = items_[2 * i];
    items_.resize((items_.size() + 1) / 2);
    step_ *= 2;
  }

  std::vector<Item> items_;
  std::int64_t step_ = 1;
  std::int64_t skip_ = 0;
  double lowest_ = infinity;
  double highest_ = -infinity;
};

inline double quantile(const std::vector<Sketch::Item>& sorted, double share) {
  double rest = 0;
  for (const auto& item : sorted) rest += share * item.weight;
  for (const auto& item : sorted) {
    rest -= item.weight;
    if (rest <= 0) return item.x;
  }
  return sorted.back().x;
}

/// Half the interquartile range, which heavy tails leave alone; `sd` where the quartiles are tied.
inline double spread_of(const std::vector<Sketch::Item>& sorted, double sd) {
  const double half_range = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 2;
  return half_range > 0 ? half_range : sd > 0 ? sd : 1;
}

/// Tries each parameter in turn as a location, a scale, a rate or a pure number, and keeps the likeliest.
/// `at` arrives with the fixed values.
template <class D>
Point<D> find_start(const Sketch& sketch, double sd, const Values& values, Point<D> at) {
  const std::vector<Sketch::Item> sorted = sketch.sorted();
  const double median = quantile(sorted, 0.5);
  const double spread = spread_of(sorted, sd);
  const double size = median != 0 ? std::abs(median) : spread;
  const double range = sorted.back().x - sorted.front().x;
  const auto candidates = [&](Domain domain) -> std::vector<double> {
    if (domain == real) return {median, 0, std::log(size), sorted.front().x - spread, sorted.back().x + spread};
    if (domain == unit) return {0.5, 0.1, 0.9};
    const double ratio = size / spread;
    return {spread, 1, size, 1 / size, 1 / spread, 4, ratio, ratio * ratio, 1 / ratio, sd, range, range / 30};
  };
  const auto likelihood = [&](const Point<D>& trial) {
    double sum = is_valid<D>(trial) ? 0 : -infinity;
    for (const auto& item : sorted) sum += item.weight > 0 ? item.weight * log_density<D>(item.x, trial) : 0;
    return std::isfinite(sum) ? sum : -infinity;
  };

  for (std::size_t p = 0; p < at.size(); ++p) {
    if (values[p].role != Role::fixed) at[p] = candidates(D::parameters[p].domain).front();
  }
  double best = likelihood(at);
  for (std::size_t turn = 0; turn < 3 * at.size(); ++turn) {
    const std::size_t p = turn % at.size();
    if (values[p].role == Role::fixed) continue;
    Point<D> trial = at;
    for (const double candidate : candidates(D::parameters[p].domain)) {
      trial[p] = candidate;
      if (const double value = likelihood(trial); value > best) {
        best = value;
        at = trial;
      }
    }
  }
  return at;
}

}  // namespace gdm::scalar
