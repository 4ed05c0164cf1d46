#pragma once

// What a linear predictor learns before its weights: the inputs' centres and scales, and which features need a weight.

#include "design.hpp"

namespace gdm::plugins {

/// The positions of linear's parameters.
constexpr int weights_parameter = 0;
constexpr int intercept_parameter = 1;

struct Survey {
  enum class Use : std::uint8_t {
    learned,
    fixed,   // by the model
    zero,    // a baseline, a constant or a copy
    unseen,  // no training row has it
  };

  struct FeatureInfo {
    Use use = Use::learned;
    int input = -1;
    double total = 0;  // the weight of the rows that have it
    double scale = 1;  // of a well-scaled step in it
    double sd = 0;
    double largest = 1;
  };

  Survey(const PredictorLayout& layout, const Rows& rows, std::set<Finding>& findings);

  Design design;
  std::vector<FeatureInfo> features;
  std::vector<double> weights;  // by feature and output: those that are fixed, and otherwise 0
};

/// The weights that a model fixes, by feature and output; NaN where they are learned. Throws `ArgumentError`.
std::vector<double> fixed_weights(const PredictorLayout& layout, const Design& design);

}  // namespace gdm::plugins
