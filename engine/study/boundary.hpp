#pragma once

#include "model/frame.hpp"

namespace gdm {

struct BoundaryTerm {
  std::string level;  // whose log-odds against the target's first level this belongs to
  std::string term;   // "intercept", a number, or column=level
  double weight = 0;
};

/// The w and b of a generative classifier whose log-odds are w x + b. They are read off by changing one cell at a time,
/// and checked on rows that the model draws, so no density needs to know of this. Throws `Error` if it is not linear.
std::vector<BoundaryTerm> linear_boundary(const Model& model);

}  // namespace gdm
