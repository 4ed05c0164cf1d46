#pragma once

#include <gdm/vector_math.hpp>

namespace gdm::plugins {

/// log logistic(margin), and its first two derivatives, exact in both tails.
struct LogLogistic {
  explicit LogLogistic(double margin) {
    const double small = exp_nonpositive(-std::abs(margin));
    const double larger = 1 / (1 + small);
    value = (margin < 0 ? margin : 0) - std::log1p(small);
    first = (margin > 0 ? small : 1) * larger;
    second = -small * larger * larger;
  }

  double value;
  double first;
  double second;
};

}  // namespace gdm::plugins
