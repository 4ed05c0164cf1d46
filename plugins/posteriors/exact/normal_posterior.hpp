#pragma once

// The posterior of a `normal` or a `lognormal`: a regression for each level or one for all, and likewise the sd.
// A constant mean is the weight of a feature that is always 1, and a known mean is an offset.

#include <deque>

#include "families.hpp"
#include "sd_posterior.hpp"

namespace gdm::plugins::exact {

constexpr int mean_parameter = 0;
constexpr int sd_parameter = 1;

/// How a family's rows and unknowns are arranged.
struct NormalDesign {
  explicit NormalDesign(const Family& family);

  [[nodiscard]] int regression_of(int level) const { return regressions > 1 ? level : 0; }
  [[nodiscard]] int sd_of(int regression) const { return sds > 1 ? regression : 0; }
  /// The regressions that have this sd.
  template <class T>
  [[nodiscard]] std::span<const T> sharing(const std::vector<T>& by_regression, int sd) const {
    return sds > 1 ? std::span(by_regression).subspan(sd, 1) : std::span(by_regression);
  }
  /// Writes the features of these rows side by side.
  void gather_features(const Block& block, const Group& group, Panel out) const;
  [[nodiscard]] double unseen_variance(const Block& block, int row) const;

  bool takes_logs;
  bool is_linear;
  bool learns_sd;
  int regressions;
  int sds;
  KnownValue offset;
  KnownValue known_sd;
  int unseen_column;
  double unseen_sd;
  std::vector<NormalPrior> priors;  // by weight
};

struct NormalPosterior {
  NormalPosterior(const Family& family, const State& state);

  NormalDesign design;
  std::vector<Regression> regressions;
  std::vector<double> scales;  // by sd
  std::deque<SdPosterior> sds;
};

std::unique_ptr<FamilySums> normal_sums(const Family& family);
std::shared_ptr<const Distribution> normal_predictive(std::shared_ptr<const NormalPosterior> posterior);

}  // namespace gdm::plugins::exact
