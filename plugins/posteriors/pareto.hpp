#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace gdm::plugins {

/// The shape of the generalised Pareto distribution of positive `excesses` in rising order: the posterior mean of
/// Zhang and Stephens (2009), drawn towards 0.5 by ten observations' worth.
inline double pareto_shape(const Eigen::ArrayXd& excesses) {
  const double count = excesses.size();
  const auto shape_at = [&](double rate) { return (-rate * excesses).log1p().mean(); };
  const double quartile = excesses[std::max<Eigen::Index>(0, std::lround(count / 4) - 1)];
  const int points = 30 + static_cast<int>(std::sqrt(count));
  const Eigen::ArrayXd rates =
      1 / excesses.maxCoeff() +
      (1 - (points / Eigen::ArrayXd::LinSpaced(points, 0.5, points - 0.5)).sqrt()) / (3 * quartile);
  const Eigen::ArrayXd shapes = rates.unaryExpr(shape_at);
  const Eigen::ArrayXd log_likelihoods = count * ((-rates / shapes).log() - shapes - 1);
  const Eigen::ArrayXd weights = (log_likelihoods - log_likelihoods.maxCoeff()).exp();
  return (count * shape_at((weights * rates).sum() / weights.sum()) + 5) / (count + 10);
}

/// How heavy the tail of importance ratios is (Vehtari, Simpson, Gelman, Yao and Gabry 2024). It is 0 where they are so
/// even that importance sampling would keep 80% of its efficiency: the shape ignores their scale, and can be large for
/// a slight skew or for rounding error.
inline double pareto_k(Eigen::ArrayXd log_ratios) {
  std::sort(log_ratios.begin(), log_ratios.end());
  const double count = log_ratios.size();
  const auto length = static_cast<Eigen::Index>(std::ceil(std::min(count / 5, 3 * std::sqrt(count))));
  // Those past the range of a double are raised into it, which leaves the tail as good as infinitely heavy.
  const Eigen::ArrayXd ratios = (log_ratios - log_ratios.maxCoeff()).max(-600).exp();
  if (ratios.mean() * ratios.mean() > 0.8 * ratios.square().mean()) return 0;
  return pareto_shape((ratios.tail(length) - ratios[ratios.size() - length - 1]).max(1e-280));
}

}  // namespace gdm::plugins
