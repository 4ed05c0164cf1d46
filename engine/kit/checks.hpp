#pragma once

// The checks of each kind of plugin.

#include "kit/bench.hpp"
#include "kit/point.hpp"

namespace gdm::kit {

using Points = std::vector<Point>;

// A density of one number with scalar parameters.

/// Returns the points at which quadrature can stand for the density, which the other checks need.
Points check_formula(const Density& density, Verdicts& verdicts);
void check_closed_forms(const Points& points, Verdicts& verdicts);
void check_derivatives(const Points& points, Verdicts& verdicts);
void check_estimates(const Bench& bench, const Named<Density>& usual, const Points& points, Verdicts& verdicts);

/// Weights, splits and saving, for a trial whose last factor has two levels, at which `rows` are by turns.
void check_learning(const Bench& bench, const Trial& trial, const RowList& rows, Verdicts& verdicts);

void check_optimiser(const Bench& bench, const Named<Optimiser>& method, Verdicts& verdicts);
void check_predictor(const Bench& bench, const Named<Predictor>& predictor, Verdicts& verdicts);
void check_feature(const Bench& bench, const Named<Feature>& feature, Verdicts& verdicts);
void check_link(const Named<Link>& link, Verdicts& verdicts);

}  // namespace gdm::kit
