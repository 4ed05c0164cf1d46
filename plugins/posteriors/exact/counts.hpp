#pragma once

// What the families whose sums are counts share.

#include <gdm/scalar/special.hpp>

#include "../../densities/count_table.hpp"
#include "families.hpp"

namespace gdm::plugins::exact {

/// The counts that `CountTable::save` wrote under `name`, level by level.
inline std::vector<double> saved_counts(const State& state, const std::string& name, const Layout& layout, Role role,
                                        std::size_t width) {
  CountTable table(layout, role, static_cast<std::int64_t>(width));
  std::vector<int> levels(layout.levels);
  std::iota(levels.begin(), levels.end(), 0);
  table.resume(state, name, levels);
  std::vector<double> counts;
  for (int level = 0; level < table.levels(); ++level) std::ranges::copy(table.at(level), std::back_inserter(counts));
  return counts;
}

/// The negative binomial's log-probability, in a form that keeps its digits at large counts and shapes.
inline double log_negative_binomial(double x, double mean, double shape) {
  if (x == 0) return -shape * std::log1p(mean / shape);
  const double ratio = (x + shape) / (mean + shape);
  return log_poisson_term(x, mean * ratio) + shape * (std::log(ratio) - (ratio - 1)) - std::log1p(x / shape) / 2 +
         (stirling_error(x + shape) - stirling_error(shape));
}

/// Dirichlet-multinomial counts are independent negative binomials, given their total.
class DirichletMultinomialScore {
 public:
  DirichletMultinomialScore(double total, double concentration)
      : total_(total), concentration_(concentration), unused_(concentration) {}

  /// Counts of 0 may be left out.
  void add(double x, double alpha) {
    sum_ += log_negative_binomial(x, total_ * (alpha / concentration_), alpha);
    unused_ -= alpha;
  }

  [[nodiscard]] double log_probability() const {
    if (total_ == 0) return 0;
    return sum_ - unused_ * std::log1p(total_ / concentration_) - log_negative_binomial(total_, total_, concentration_);
  }

 private:
  double total_;
  double concentration_;
  double unused_;
  double sum_ = 0;
};

}  // namespace gdm::plugins::exact
