#include "model/piece.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/tools/roots.hpp>

namespace gdm {
namespace {

using Rule = boost::math::quadrature::gauss<double, Piece::node_count>;

constexpr int half_count = Piece::node_count / 2;

int from_middle(int node) { return node < half_count ? half_count - 1 - node : node - half_count; }
double abscissa(int node) { return (node < half_count ? -1 : 1) * Rule::abscissa()[from_middle(node)]; }

/// The mass up to t, and its derivative.
std::pair<double, double> integral(const std::vector<double>& series, double t) {
  double sum = series[0] * (t + 1);
  double slope = series[0];
  double before = 1;
  double here = t;
  for (std::size_t k = 1; k < series.size(); ++k) {
    const auto n = static_cast<double>(k);
    const double next = ((2 * n + 1) * t * here - n * before) * (1 / (n + 1));
    sum += series[k] * (next - before) / (2 * n + 1);
    slope += series[k] * here;
    before = std::exchange(here, next);
  }
  return {sum, slope};
}

}  // namespace

double Piece::weight(int node) { return Rule::weights()[from_middle(node)]; }

std::vector<double> Piece::nodes() const {
  std::vector<double> x(node_count);
  for (int i = 0; i < node_count; ++i) x[i] = left + (right - left) / 2 * (1 + abscissa(i));
  return x;
}

void Piece::fit(std::span<const double> densities) {
  static const auto projection = [] {
    std::array<std::array<double, node_count>, node_count> terms{};
    for (int i = 0; i < node_count; ++i) {
      for (int k = 0; k < node_count; ++k)
        terms[i][k] = (k + 0.5) * weight(i) * boost::math::legendre_p(k, abscissa(i));
    }
    return terms;
  }();
  series.assign(node_count, 0);
  for (int i = 0; i < node_count; ++i) {
    for (int k = 0; k < node_count; ++k) series[k] += projection[i][k] * densities[i];
  }
  const double half = (right - left) / 2;
  const double centre = series[1] / (3 * series[0]);
  mass = 2 * half * series[0];
  mean = left + half * (1 + centre);
  variance = half * half * (1.0 / 3 + 2 * series[2] / (15 * series[0]) - centre * centre);
}

double Piece::roughness() const { return std::abs(series[node_count - 1]) + std::abs(series[node_count - 2]); }

double Piece::density(double x) const { return integral(series, 2 * (x - left) / (right - left) - 1).second; }

double Piece::share(double x) const {
  if (x >= right) return 1;
  const double along = (x - left) / (right - left);
  if (power != 0) return power > 0 ? std::pow(along, power) : 1 - std::pow(1 - along, -power);
  return std::clamp(integral(series, 2 * along - 1).first / (2 * series[0]), 0.0, 1.0);
}

double Piece::quantile(double p) const {
  if (left == right) return left;
  if (power > 0) return std::max(right * std::pow(p, 1 / power), std::numeric_limits<double>::min());
  if (power < 0) return std::min(right - (right - left) * std::pow(1 - p, -1 / power), std::nextafter(right, left));
  const auto excess = [&](double along) {
    const auto [sum, slope] = integral(series, 2 * along - 1);
    return std::pair(sum - 2 * series[0] * p, 2 * slope);
  };
  std::uintmax_t steps = 60;
  return left + (right - left) * boost::math::tools::newton_raphson_iterate(excess, p, 0.0, 1.0, 30, steps);
}

}  // namespace gdm
