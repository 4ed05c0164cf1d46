#include "student.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/random/gamma_distribution.hpp>

#include "../interval.hpp"

namespace gdm::plugins {
namespace {

Gaussian normal_of(const Layout& layout, const Values& values) {
  try {
    return {layout, values};
  } catch (const ArgumentError&) {
    throw ArgumentError("scale", "'scale' must be symmetric and positive definite");
  }
}

/// log(Gamma(a + b) / (Gamma(a) a^b)), which tends to 0 as a grows. The logarithms of the gammas would then cancel,
/// so Stirling's series takes over.
double log_gamma_excess(double a, double b) {
  if (a < 1e3) return boost::math::lgamma(a + b) - boost::math::lgamma(a) - b * std::log(a);
  return (a + b - 0.5) * std::log1p(b / a) - b - b / (12 * a * (a + b));
}

}  // namespace

Student::Student(const Layout& layout, const Values& values) : normal_(normal_of(layout, values)), df_(values[2]) {}

void Student::score(const Block& block, Groups groups, Panel scores, Need /*need*/) const {
  std::vector<double> excesses;  // by the number of cells present
  for (const Group& group : groups) {
    const Distances distances = normal_.distances(block, group);
    const double nu = df(group.level);
    excesses.assign(normal_.kept().size() + 1, missing_number);
    for (int i = 0; i < group.size; ++i) {
      const int present = distances.present[i];
      if (std::isnan(excesses[present])) excesses[present] = log_gamma_excess(nu / 2, present / 2.0);
      scores[group.slot][group.row(i)] +=
          distances.log_peaks[i] + excesses[present] - (nu + present) / 2 * std::log1p(distances.squares[i] / nu);
    }
  }
}

template <class Use>
void Student::for_conditionals(const Block& block, int column, Groups groups, const Use& use) const {
  std::array<double, block_rows> centres;
  std::array<double, block_rows> spreads;
  for (const Group& group : groups) {
    const Distances distances = normal_.distances(block, group);
    normal_.condition(block, column, group, centres.data(), spreads.data());
    for (int i = 0; i < group.size; ++i) {
      const double nu = df(group.level) + distances.present[i];
      use(group, group.row(i), centres[i], spreads[i] * (df(group.level) + distances.squares[i]) / nu, nu);
    }
  }
}

bool Student::probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                          Panel out) const {
  for_conditionals(block, column, groups, [&](const Group& group, int row, double centre, double spread, double nu) {
    const auto cdf = [&](double z) { return std::isnan(z) ? z : boost::math::cdf(boost::math::students_t(nu), z); };
    out[group.slot][row] = symmetric_interval(lower[row], upper[row], centre, std::sqrt(spread), cdf);
  });
  return true;
}

bool Student::moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const {
  for_conditionals(block, column, groups, [&](const Group& group, int row, double centre, double spread, double nu) {
    const double inflation = nu > 2 ? nu / (nu - 2) : nu > 1 ? infinity : missing_number;
    means[group.slot][row] = nu > 1 || spread == 0 ? centre : missing_number;
    variances[group.slot][row] = spread > 0 ? spread * inflation : 0;
  });
  return true;
}

bool Student::sample(const Block& block, Groups groups, std::span<Random> by_row, std::span<CellWriter> columns) const {
  std::array<double, block_rows> stretches;
  for (const Group& group : groups) {
    const Distances distances = normal_.distances(block, group);
    const double nu = df(group.level);
    for (int i = 0; i < group.size; ++i) {
      boost::random::gamma_distribution<double> chi_squared((nu + distances.present[i]) / 2, 2);
      stretches[i] = std::sqrt((nu + distances.squares[i]) / std::max(chi_squared(by_row[group.row(i)]), 1e-200));
    }
    normal_.draw(block, group, stretches.data(), by_row, columns);
  }
  return true;
}

}  // namespace gdm::plugins
