#include "calibration.hpp"

#include <numeric>

namespace gdm::plugins {
namespace {

/// Averages the winner's probability with those above it, which is the least change that puts it on top, and then
/// gives it the edge.
void promote(std::vector<double>& p, std::size_t winner) {
  std::vector<double> others = p;
  others.erase(others.begin() + static_cast<std::ptrdiff_t>(winner));
  std::ranges::sort(others, std::greater());
  double level = p[winner];
  for (std::size_t n = 0; n < others.size() && others[n] > level; ++n) {
    level += (others[n] - level) / static_cast<double>(n + 2);
  }
  for (double& value : p) value = std::min(value, level * (1 - 1e-6));
  p[winner] = level;
}

}  // namespace

double slope_for(const std::vector<double>& margins) {
  double typical = 0;
  for (const double margin : margins) typical += std::abs(margin) / static_cast<double>(margins.size());
  if (typical < 1e-100) typical = 1;
  // One more row, at the typical distance and three quarters right, keeps the slope finite. The derivative falls.
  const auto derivative = [&](double slope) {
    double sum = typical * (0.75 - from_coordinate(unit, slope * typical));
    for (const double margin : margins) sum += margin * from_coordinate(unit, -slope * margin);
    return sum;
  };
  double low = 1e-2 / typical;
  double high = 1e4 / typical;
  for (int step = 0; step < 24; ++step) {
    const double middle = std::sqrt(low * high);
    (derivative(middle) > 0 ? low : high) = middle;
  }
  return low;
}

// 1 / p_i = 1 + the sum over j of the odds of j against i (Price, Knerr, Personnaz and Dreyfus 1994).
std::vector<double> log_probabilities(const Solution& solution, const std::vector<double>& decisions,
                                      const std::vector<double>& slopes) {
  std::vector<double> p(solution.classes.size(), 1);
  std::vector<int> votes(p.size());
  solution.each_pair([&](int pair, int i, int j) {
    const double odds = std::exp(std::clamp(decisions[pair] * slopes[side_of(pair, decisions[pair])], -300.0, 300.0));
    p[i] += 1 / odds;
    p[j] += odds;
    ++votes[decisions[pair] > 0 ? i : j];
  });
  for (double& value : p) value = 1 / value;
  promote(p, std::ranges::max_element(votes) - votes.begin());
  const double total = std::accumulate(p.begin(), p.end(), 0.0);
  for (double& value : p) value = std::log(value / total);
  return p;
}

}  // namespace gdm::plugins
