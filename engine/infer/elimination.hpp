#pragma once

// Runs a plan over the tables of some rows. Rows are the innermost loop throughout, so all of it is vectorised.

#include "infer/plan.hpp"

namespace gdm {

/// Takes log-factors. Leaves the rows' log-densities in the first table, and in each cluster the probability of its
/// last variable given the others.
void sum_out(const Plan& plan, Panel cells, int rows);

/// After `sum_out`: leaves in every table but the first the posterior of its variables, times the row's weight.
/// An impossible row's are 0.
void spread_posterior(const Plan& plan, Panel cells, int rows, const double* weights);

/// Draws a level for one row from its probabilities; never one of probability 0 unless all are.
int draw_level(Panel probabilities, int levels, int row, Random& random);

}  // namespace gdm
