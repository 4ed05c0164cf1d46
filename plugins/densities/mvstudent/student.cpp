#include "student.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/random/gamma_distribution.hpp>

#include "../interval.hpp"
#include "tails.hpp"

namespace gdm::plugins {
namespace {

Gaussian normal_of(const Layout& layout, const Values& values) {
  try {
    return {layout, values};
  } catch (const ArgumentError&) {
    throw ArgumentError("scale", "'scale' must be symmetric and positive definite");
  }
}

}  // namespace

Student::Student(const Layout& layout, const Values& values) : normal_(normal_of(layout, values)), df_(values[2]) {}

void Student::score(const Block& block, Groups groups, Panel scores, Need /*need*/) const {
  StudentTails tails(normal_.kept().size());
  for (const Batch& batch : normal_.batches(groups)) {
    const Distances distances = normal_.distances(block, batch);
    batch.for_each([&](const Group& group, int row, int i) {
      scores[group.slot][row] +=
          distances.log_peaks[i] + tails.log_ratio(df(group.level), distances.present[i], distances.squares[i]);
    });
  }
}

void Student::add_slopes(const Block& block, Groups groups, const Values& values, Values& slopes) const {
  StudentTails tails(normal_.kept().size());
  std::array<double, block_rows> precisions;
  for (const Batch& batch : normal_.batches(groups)) {
    const Distances distances = normal_.distances(block, batch);
    batch.for_each([&](const Group& group, int row, int i) {
      const double nu = df(group.level);
      precisions[i] = row_precision(nu, distances.present[i], distances.squares[i]);
      if (df_.role != Role::fixed && group.weight(row) != 0 && distances.squares[i] < infinity)
        slopes[2].at(group.level)[0] += group.weight(row) * tails.by_df(nu, distances.present[i], distances.squares[i]);
    });
    normal_.add_slopes(block, batch, precisions.data(), values, slopes);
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
