#pragma once

// From probabilities to labels: other priors, costs, and abstaining.

#include "infer/answers.hpp"

namespace gdm {

struct Decision {
  std::vector<std::pair<std::string, double>> prior = {};  // levels that it leaves out share the rest
  Dataset* costs = nullptr;                                // actual, predicted, cost
  std::optional<double> abstain = {};                      // no label where no level has this probability

  [[nodiscard]] bool any() const { return !prior.empty() || costs != nullptr || abstain; }
};

/// The cost of each prediction for each actual level. A pair that is not listed costs 1, or 0 if it is right.
class Costs {
 public:
  Costs(const ColumnInfo& target, Dataset* table);
  [[nodiscard]] double operator()(int actual, int predicted) const;

 private:
  std::map<std::pair<int, int>, double> listed_;
};

ClassProbabilities decide(const Model& model, const Frame& frame, int target, const Decision& decision,
                          Reporter& reporter);

/// What to add to each level's log-probability to give the target this prior; empty if there is none.
std::vector<double> prior_tilts(const Model& model, int target, const Decision& decision);

}  // namespace gdm
