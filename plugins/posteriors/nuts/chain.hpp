#pragma once

#include "metric.hpp"

namespace gdm::plugins {

/// On a standard normal a step turns the state by its own size in radians. Three steps of this size pass half a turn by
/// enough to be seen as a U-turn, so no transition can be cheaper; longer steps only come round again.
constexpr double longest_step = 1.25;

struct Transition {
  double acceptance = 0;   // the mean over the trajectory
  double worst_error = 0;  // of the energy
  double energy = 0;       // of the new state
  bool saturated = false;  // the depth ran out before a U-turn

  [[nodiscard]] bool diverged() const { return worst_error > 1000; }
};

/// One Markov chain of the No-U-Turn sampler (Hoffman and Gelman 2014), in the multinomial form with the generalised
/// criterion (Betancourt 2017).
class Chain {
 public:
  struct Point {
    VectorXd z;
    VectorXd gradient = {};
    double value = 0;
  };

  /// Starts at a random point, from twice the metric's spread about its centre.
  Chain(Smooth& posterior, const Metric& metric, int depth, Random random);

  Transition advance(double step);
  /// Also renews the state after a change of the metric.
  void move_to(const VectorXd& theta);
  [[nodiscard]] const Point& point() const { return point_; }
  [[nodiscard]] VectorXd theta() const { return metric_.theta_at(point_.z); }

 private:
  struct Tip;
  struct Tree;

  void evaluate(Point& point);
  void leapfrog(Tip& tip);
  std::optional<Tree> leaf(Tip& tip);
  std::optional<Tree> grow(Tip& tip, int depth);
  bool join(Tree& tree, Tree added, bool favour_added);

  Smooth& posterior_;
  const Metric& metric_;
  int depth_;
  Random random_;
  Point point_;
  Evaluation evaluation_;

  // Of the transition under way:
  double first_energy_ = 0;
  int steps_ = 0;
  Transition transition_;
};

}  // namespace gdm::plugins
