#include "chain.hpp"

namespace gdm::plugins {

/// A growing end of a trajectory.
struct Chain::Tip {
  Point point;
  VectorXd momentum;
  double kick;
  double drift;

  [[nodiscard]] double energy() const { return point.value + momentum.squaredNorm() / 2; }
};

/// Consecutive states of a trajectory.
struct Chain::Tree {
  VectorXd first;  // momenta
  VectorXd last;
  VectorXd sum;
  Point chosen;
  double energy;  // of the chosen state
  double log_weight;
};

namespace {

template <class Sum>
bool turns_back(const VectorXd& first, const VectorXd& last, const Sum& sum) {
  return first.dot(sum) <= 0 || last.dot(sum) <= 0;
}

}  // namespace

/// A start far up a steep wall would spend the warm-up on coming down, so it is drawn in.
Chain::Chain(Smooth& posterior, const Metric& metric, int depth, Random random)
    : posterior_(posterior), metric_(metric), depth_(depth), random_(random) {
  const Index size = metric.centre.size();
  const double limit = value_at(posterior, span_of(metric.centre)) + 10 * (size + 10);
  point_.z = 2 * standard_normals(size, random_);
  for (evaluate(point_); point_.value > limit && !point_.z.isZero(0); evaluate(point_)) point_.z /= 2;
}

void Chain::move_to(const VectorXd& theta) {
  point_.z = metric_.z_at(theta);
  evaluate(point_);
}

void Chain::evaluate(Point& point) {
  const VectorXd theta = metric_.theta_at(point.z);
  point.value = infinity;
  point.gradient.setZero(theta.size());
  if (!theta.allFinite()) return;
  posterior_.evaluate(span_of(theta), Order::gradient, 1, evaluation_);
  if (!std::isfinite(evaluation_.value) || !vector_of(evaluation_.gradient).allFinite()) return;
  point.value = evaluation_.value;
  point.gradient = vector_of(evaluation_.gradient);
  metric_.spread.pull_back(point.gradient);
}

void Chain::leapfrog(Tip& tip) {
  tip.momentum -= tip.kick * tip.point.gradient;
  tip.point.z += tip.drift * tip.momentum;
  evaluate(tip.point);
  tip.momentum -= tip.kick * tip.point.gradient;
}

std::optional<Chain::Tree> Chain::leaf(Tip& tip) {
  leapfrog(tip);
  const double energy = tip.energy();
  const double error = std::isnan(energy) ? infinity : energy - first_energy_;
  ++steps_;
  transition_.acceptance += std::exp(-std::max(error, 0.0));
  transition_.worst_error = std::max(transition_.worst_error, error);
  if (transition_.diverged()) return std::nullopt;
  return Tree{tip.momentum, tip.momentum, tip.momentum, tip.point, energy, -error};
}

/// The next 2^depth states; nothing if they diverge or turn back among themselves.
std::optional<Chain::Tree> Chain::grow(Tip& tip, int depth) {
  if (depth == 0) return leaf(tip);
  std::optional<Tree> tree = grow(tip, depth - 1);
  if (!tree) return std::nullopt;
  std::optional<Tree> added = grow(tip, depth - 1);
  if (!added || !join(*tree, std::move(*added), false)) return std::nullopt;
  return tree;
}

/// Appends the states that follow `tree.last`. Returns false at a U-turn: of the whole, or of either part with the
/// nearest state of the other, which shows the turns that the whole hides by coming full circle.
bool Chain::join(Tree& tree, Tree added, bool favour_added) {
  const double log_weight =
      std::max(tree.log_weight, added.log_weight) + std::log1p(std::exp(-std::abs(tree.log_weight - added.log_weight)));
  if (random_.uniform() < std::exp(added.log_weight - (favour_added ? tree.log_weight : log_weight))) {
    tree.chosen = std::move(added.chosen);
    tree.energy = added.energy;
  }
  const bool turned = turns_back(tree.first, added.last, tree.sum + added.sum) ||
                      turns_back(tree.first, added.first, tree.sum + added.first) ||
                      turns_back(tree.last, added.last, tree.last + added.sum);
  tree.log_weight = log_weight;
  tree.sum += added.sum;
  tree.last = std::move(added.last);
  return !turned;
}

/// The usual leapfrog kicks by step / 2 and drifts by step. With tan(step / 2) and sin(step) it is as reversible and
/// keeps volume as well, and on a standard normal it is an exact rotation. So the energy errs only by what the metric
/// misses, and the step need not shrink with the dimension.
Transition Chain::advance(double step) {
  Tip growing{point_, standard_normals(point_.z.size(), random_), std::tan(step / 2), std::sin(step)};
  Tip resting{point_, growing.momentum, -growing.kick, -growing.drift};
  first_energy_ = growing.energy();
  steps_ = 0;
  transition_ = {};
  Tree tree{growing.momentum, growing.momentum, growing.momentum, std::move(point_), first_energy_, 0};
  bool goes_on = true;
  for (int depth = 0; goes_on && depth < depth_; ++depth) {
    if (random_.uniform() < 0.5) {
      std::swap(growing, resting);
      tree.first.swap(tree.last);
    }
    std::optional<Tree> added = grow(growing, depth);
    goes_on = added && join(tree, std::move(*added), true);
  }
  point_ = std::move(tree.chosen);
  transition_.acceptance /= steps_;
  transition_.energy = tree.energy;
  transition_.saturated = goes_on;
  return transition_;
}

}  // namespace gdm::plugins
