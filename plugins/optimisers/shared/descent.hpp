#pragma once

// The method behind `newton`, `lbfgs` and `coordinate`: a line search towards the minimum of a local model, whose
// curvature is corrected by the steps since it was taken. They differ in the curvature that they ask for, in when they
// ask again, and in how they find that minimum.

#include <gdm/optimiser.hpp>

namespace gdm::plugins {

/// How to find the minimum of a local model.
enum class Solver : std::uint8_t {
  factorised,   // by Cholesky's factors, or with kinks as `coordinates`
  orthant,      // by Cholesky's factors, with each element kept on its side of its kink
  coordinates,  // by coordinate descent
};

struct DescentPolicy {
  Order curvature = Order::hessian;
  int iterations = 0;
  double tolerance = 0;  // of the gain still to come, for each row
  Solver solver = Solver::factorised;
};

Termination descend(Smooth& objective, const DescentPolicy& defaults, const Options& options, Monitor& monitor);

}  // namespace gdm::plugins
