#include "local_model.hpp"

#include "coordinate_descent.hpp"

namespace gdm::plugins {

LocalModel::LocalModel(const Kinks& kinks, Solver solver, bool is_approximate)
    : kinks_(kinks), solver_(solver), is_approximate_(is_approximate) {
  if (kinks.empty() && solver == Solver::orthant) solver_ = Solver::factorised;
  if (!kinks.empty() && solver == Solver::factorised) solver_ = Solver::coordinates;
}

void LocalModel::set_curvature(Curvature curvature) {
  diagonal_ = curvature.diagonal_sizes();
  if (is_approximate_ && !kinks_.empty()) {
    // A weight whose rows are all well fitted has next to no curvature, and its kink alone would pull it any distance.
    for (Eigen::Index i = 0; i < diagonal_.size(); ++i) diagonal_[i] = std::max(diagonal_[i], kinks_.slope(i));
    curvature.set_diagonal(diagonal_);
  }
  if (solver_ == Solver::factorised) {
    inverse_ = Inverse(std::move(curvature));
  } else {
    curvature_ = std::move(curvature);
  }
}

Step LocalModel::step_from(const Point& here) const {
  if (solver_ == Solver::orthant) return orthant_step(here);
  Step step{.move = solver_ == Solver::factorised ? solve(inverse_, secants, here.gradient) : coordinate_step(here)};
  step.slope = step.move.dot(here.gradient) + kinks_.rise(here.theta, step.move);
  return step;
}

double LocalModel::lone_gains(const Point& here) const {
  const VectorXd move = lone_steps(here) - here.theta;
  return move.cwiseAbs2().dot(diagonal_) / 2;
}

VectorXd LocalModel::lone_steps(const Point& here) const {
  return kinks_.proximal_step(here.theta, here.gradient, diagonal_.cwiseInverse());
}

VectorXd LocalModel::end_of(const Point& here, const Step& step, double length) const {
  return solver_ == Solver::orthant || length > 1 ? kinks_.advance_to_kinks(here.theta, length * step.move)
                                                  : kinks_.advance(here.theta, length * step.move);
}

VectorXd LocalModel::solve(const Inverse& inverse, const Secants& pairs, const VectorXd& gradient) const {
  return pairs.solve(inverse, is_approximate_ ? pairs.scale(inverse) : 1, -gradient);
}

/// After Andrew and Gao (2007), but an element that would reach its kink by itself goes straight there, and the rest
/// use only their own curvature (Bertsekas 1982). Otherwise those near a kink would keep every step short.
Step LocalModel::orthant_step(const Point& here) const {
  const VectorXd steepest = kinks_.steepest(here.theta, here.gradient);
  const VectorXd alone = lone_steps(here);
  Step step{.move = alone - here.theta};
  Subset free;
  for (Eigen::Index i = 0; i < alone.size(); ++i) {
    if (!kinks_.holds(i, alone[i])) free.push_back(i);
  }
  // One that would leave its kink uphill stays, which changes the best step of the others.
  for (int attempt = 0; attempt < 3; ++attempt) {
    step.move(free) = solve(Inverse(curvature_.restricted(free)), secants.restricted(free), steepest(free));
    const auto stays = [&](Eigen::Index i) {
      const bool is_uphill = kinks_.holds(i, here.theta[i]) && step.move[i] * steepest[i] > 0;
      if (is_uphill) step.move[i] = 0;
      return is_uphill;
    };
    if (std::erase_if(free, stays) == 0) break;
  }
  step.slope = step.move.dot(steepest);
  return step;
}

VectorXd LocalModel::coordinate_step(const Point& here) const {
  // Most weights of a sparse model rest at their kinks, and no block ties them to those that move.
  const VectorXd steepest = kinks_.steepest(here.theta, here.gradient);
  Subset working;
  for (Eigen::Index i = 0; i < steepest.size(); ++i) {
    if (steepest[i] != 0 || !kinks_.holds(i, here.theta[i]) || curvature_.is_coupled(i) || secants.have_moved(i))
      working.push_back(i);
  }
  const Secants pairs = secants.restricted(working);
  const Kinks kinks = kinks_.seen_from(here.theta, working);
  for (const double damping : {1e-13, 1e-8, 1e-3, 0.1, 0.5, 2.0, 10.0, 1e3}) {
    Curvature base = curvature_.restricted(working);
    base.set_diagonal((1 + damping) * diagonal_(working));
    if (is_approximate_) base.scale(pairs.scale(base));
    if (const auto found = minimise_by_coordinates(here.gradient(working), pairs.correct(std::move(base)), kinks)) {
      VectorXd move = VectorXd::Zero(steepest.size());
      move(working) = *found;
      return move;
    }
  }
  return lone_steps(here) - here.theta;
}

}  // namespace gdm::plugins
