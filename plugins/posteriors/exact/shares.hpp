#pragma once

// Posteriors of probabilities: Dirichlet densities, and betas as those of two outcomes.

#include <functional>

#include "families.hpp"

namespace gdm::plugins::exact {

/// Whether the parameter is an unknown probability under a beta prior, `uniform(0, 1)` or none.
bool has_beta_prior(const Family& family, int parameter);
/// Whether it is an unknown simplex under a Dirichlet prior or none.
bool has_dirichlet_prior(const Family& family, int parameter);

/// The concentrations of independent Dirichlet densities, one after another. A beta's are b, then a.
struct Concentrations {
  /// Each is a count, plus the smoothing, plus the prior's own.
  Concentrations(std::vector<double> counts, std::size_t width, const FixedPrior& prior, double smoothing);

  [[nodiscard]] std::size_t size() const { return totals.size(); }
  [[nodiscard]] std::span<const double> at(std::size_t index) const {
    return {all.data() + index * outcomes, outcomes};
  }
  /// Laid out like `all`.
  [[nodiscard]] std::vector<double> log_means() const;

  std::size_t outcomes;
  std::vector<double> all;
  std::vector<double> totals;
};

/// Which probabilities of each Dirichlet density are unknowns of the model.
enum class Unknowns : bool { all, last };

std::unique_ptr<SolvedFamily> solved_shares(Concentrations concentrations, Unknowns unknowns,
                                            std::shared_ptr<const Distribution> predictive);

std::vector<double> draw_dirichlet(Random& random, std::span<const double> alpha);

/// For each concentration, the sum of the others.
std::vector<double> complements(std::span<const double> alpha);

/// The mean of `of(p, 1 - p)`, which is not negative, for p of a beta density.
double average_over_beta(double a, double b, const std::function<double(double, double)>& of);

}  // namespace gdm::plugins::exact
