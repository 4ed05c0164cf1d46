#pragma once

// The posterior of a linear regression's weights, for every sd at once.
//
// Take a typical sd, the *scale*. There are directions in which both the rows' precision at that sd and the prior's
// precision are diagonal, and add up to 1. With sd = ratio * scale and t = 1 / ratio^2, the coordinates along them are
// independent normals of precision q = t * data + prior and mean (t - 1) * pull / q.

#include <gdm/description.hpp>
#include <optional>

#include "scatter.hpp"

namespace gdm::plugins::exact {

struct NormalPrior {
  double mean = 0;
  double sd = infinity;  // flat
};

struct Regression {
  // By weight.
  Eigen::VectorXd mode;    // at the scale
  Eigen::MatrixXd basis;   // weights = mode + basis * coordinates
  Eigen::VectorXd origin;  // of the features, and then of the response
  // By direction.
  Eigen::VectorXd data, prior, pull;
  Eigen::VectorXd at_origin;  // the features' origin times the basis

  double fitted = 0;  // the mode's prediction at the origin, less the response's own
  double misfit = 0;  // the least sum of squares of any weights, over the scale squared

  [[nodiscard]] Eigen::Index size() const { return mode.size(); }
  /// Of the coordinates.
  [[nodiscard]] Eigen::ArrayXd variances(double ratio) const;
  [[nodiscard]] Eigen::ArrayXd means(double ratio) const;

  /// Appends it to the state's arrays.
  void save(State& state) const;
  /// All `count` that were saved.
  static std::vector<Regression> load(const State& state, std::size_t count, Eigen::Index size);
};

/// Empty if the rows do not determine the weights that have a flat prior. Unless `for_any_sd`, the result holds only
/// at the scale itself.
std::optional<Regression> solve_regression(const Reduced& rows, std::span<const NormalPrior> priors, double scale,
                                           bool for_any_sd);

/// The likelihood of an sd, with the weights of the regressions that share it integrated out.
class SdLikelihood {
 public:
  SdLikelihood(std::span<const Regression> regressions, double rows);
  /// Up to a constant.
  [[nodiscard]] double log_at(double ratio) const;

 private:
  double freedom_;
  double misfit_ = 0;
  // By direction in which both the rows and the prior have a say.
  std::vector<double> data_, prior_, conflict_;
};

}  // namespace gdm::plugins::exact
