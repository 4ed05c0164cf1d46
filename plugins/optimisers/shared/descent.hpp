#pragma once

// The method behind `newton` and `lbfgs`: a line search along a factorised curvature, corrected by the BFGS updates of
// the steps since (Nocedal and Wright, Numerical Optimization, algorithm 7.4). They differ in the curvature that they
// ask for, and in when they ask again.

#include <gdm/optimiser.hpp>

namespace gdm::plugins {

struct DescentPolicy {
  Order curvature = Order::hessian;
  int iterations = 0;
  double tolerance = 0;  // of the gain still to come, for each row
};

Termination descend(Smooth& objective, const DescentPolicy& defaults, const Options& options, Monitor& monitor);

}  // namespace gdm::plugins
