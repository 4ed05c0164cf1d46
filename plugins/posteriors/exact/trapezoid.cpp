#include "trapezoid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <gdm/block.hpp>
#include <numeric>

namespace gdm::plugins::exact {
namespace {

using Function = std::function<double(double)>;

constexpr double reach = 250;

/// Where peaks are looked for: evenly near 0, and ever more thinly beyond.
const std::vector<double>& landmarks() {
  static const std::vector<double> points = [] {
    std::vector<double> all = {0};
    while (all.back() < reach) {
      const double next = std::min(std::max(all.back() + 0.5, all.back() > 6 ? all.back() * 1.3 : 0), reach);
      all.insert(all.begin(), -next);
      all.push_back(next);
    }
    return all;
  }();
  return points;
}

struct Peak {
  double at, log, step;
};

/// Closes in on a peak until its step is about 0.4 of its standard deviation.
Peak climb(const Function& log_of, Peak peak) {
  constexpr double wanted_bend = 0.16;
  constexpr double widest_step = 0.25;
  while (peak.step > 1e-13) {
    peak.step /= 2;
    const double left = log_of(peak.at - peak.step);
    const double right = log_of(peak.at + peak.step);
    const double bend = 2 * peak.log - left - right;
    if (std::max(left, right) > peak.log) {
      peak.at += left > right ? -peak.step : peak.step;
      peak.log = std::max(left, right);
    }
    if (bend < 2 * wanted_bend && peak.step <= widest_step) {
      if (bend > wanted_bend / 4) peak.step = std::min(peak.step * std::sqrt(wanted_bend / bend), widest_step);
      break;
    }
  }
  return peak;
}

bool holds(const std::vector<Run>& runs, double x) {
  return std::ranges::any_of(runs, [&](const Run& run) { return run.first <= x && x <= run.last(); });
}

/// Steps both ways from a peak, until the logarithm is below `floor` or an earlier run begins.
Run walk(const Function& log_of, const Peak& peak, double floor, const std::vector<Run>& earlier) {
  constexpr int most_steps = 1 << 20;
  Run run{.step = peak.step, .logs = {peak.log}};
  const auto extend = [&](double step) {
    for (int i = 1; i < most_steps && std::abs(peak.at + i * step) < reach && !holds(earlier, peak.at + i * step);
         ++i) {
      run.logs.push_back(log_of(peak.at + i * step));
      if (run.logs.back() <= floor) break;
    }
  };
  extend(-peak.step);
  std::ranges::reverse(run.logs);
  run.first = peak.at - peak.step * static_cast<double>(run.logs.size() - 1);
  extend(peak.step);
  return run;
}

/// Adds the run of one peak, with ever shorter steps until they resolve it.
void add_run(const Function& log_of, Peak peak, double floor, Cover& result) {
  constexpr int most_refinements = 24;
  for (int refinement = 0;; ++refinement, peak.step *= 0.7) {
    Run run = walk(log_of, peak, floor, result.runs);
    const double top = std::ranges::max(run.logs);
    std::vector<double> terms;
    for (const double log : run.logs) terms.push_back(std::exp(log - top));
    // A low peak need not be as accurate, and nothing can be more so than its logarithms.
    const double tolerance = std::max({3e-5, std::exp((floor - top) / 3), 1e-15 * std::abs(top)});
    if (refinement < most_refinements && !is_resolved(terms, tolerance)) continue;
    result.log_integral =
        log_add(result.log_integral, top + std::log(run.step * std::reduce(terms.begin(), terms.end())));
    result.runs.push_back(std::move(run));
    return;
  }
}

}  // namespace

Cover cover(const Function& log_of) {
  const Function guarded = [&](double x) {
    const double log = log_of(x);
    return std::isnan(log) ? -infinity : log;
  };
  const std::vector<double>& points = landmarks();
  std::vector<double> logs(points.size());
  std::ranges::transform(points, logs.begin(), guarded);
  double top = std::ranges::max(logs);
  if (!std::isfinite(top)) return {.log_integral = top, .converges = top < 0};

  std::vector<Peak> peaks;
  for (std::size_t i = 1; i + 1 < points.size(); ++i) {
    if (logs[i] <= logs[i - 1] || logs[i] < logs[i + 1]) continue;
    const double gap = std::max(points[i] - points[i - 1], points[i + 1] - points[i]);
    peaks.push_back(climb(guarded, {.at = points[i], .log = logs[i], .step = gap}));
    top = std::max(top, peaks.back().log);
  }
  const double floor = top - negligible_depth;
  if (std::max(logs.front(), logs.back()) >= floor) return {.log_integral = top, .converges = false};

  Cover result{.log_integral = -infinity};
  std::ranges::sort(peaks, std::greater(), &Peak::log);
  for (const Peak& peak : peaks) {
    if (peak.log < floor) {
      result.omits_low_peaks = true;
    } else if (!holds(result.runs, peak.at)) {
      add_run(guarded, peak, floor, result);
    }
  }
  std::ranges::sort(result.runs, {}, &Run::first);
  return result;
}

bool is_resolved(std::span<const double> terms, double tolerance) {
  std::array<double, 3> thirds{};
  for (std::size_t i = 0; i < terms.size(); ++i) thirds[i % 3] += terms[i];
  const auto [least, most] = std::ranges::minmax(thirds);
  return most - least <= tolerance * (thirds[0] + thirds[1] + thirds[2]);
}

double log_add(double a, double b) {
  const double high = std::max(a, b);
  return std::isinf(high) ? high : high + std::log1p(std::exp(std::min(a, b) - high));
}

}  // namespace gdm::plugins::exact
