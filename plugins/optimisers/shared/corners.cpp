// A proximal bundle method (Kiwiel 1990). Each gradient gives a plane below the objective, and a step minimises the
// highest of the planes plus d' curvature d / (2 * reach). A mixture of planes that is both level and close to the
// objective proves that the fit is near the minimum, which no single gradient can at a corner.

#include "corners.hpp"

#include <numeric>

namespace gdm::plugins {
namespace {

constexpr Eigen::Index most_planes = 300;
/// Between corners the objective is flatter than its curvature says, so the proof must hold for longer steps too.
constexpr double reach_of_proof = 100;

/// Lowers shares' (products * shares / 2 + gaps) over the simplex, by an active-set method (Wolfe 1976).
void mix(const Eigen::MatrixXd& products, const VectorXd& gaps, VectorXd& shares) {
  bool is_stationary = false;  // among the planes that have a share
  for (Eigen::Index turn = 0; turn < 20 + 2 * shares.size(); ++turn) {
    VectorXd slopes = products * shares + gaps;
    const double level = slopes.dot(shares);
    slopes.array() -= level;
    Eigen::Index entering = -1;
    if (is_stationary && slopes.minCoeff(&entering) >= -1e-4 * level) return;
    Subset used;
    for (Eigen::Index i = 0; i < shares.size(); ++i) {
      if (shares[i] > 0 || i == entering) used.push_back(i);
    }
    // Adding a constant changes nothing on the simplex, and makes the matrix definite.
    const Eigen::MatrixXd part = products(used, used).array() + products.diagonal()(used).minCoeff();
    const Inverse inverse(Curvature({static_cast<int>(used.size())}, {part.data(), part.data() + part.size()}));
    const VectorXd downhill = inverse.times(-slopes(used));
    const VectorXd even = inverse.times(VectorXd::Ones(downhill.size()));
    const VectorXd change = downhill - downhill.sum() / even.sum() * even;
    double length = 1;
    Eigen::Index leaving = -1;
    for (Eigen::Index i = 0; i < change.size(); ++i) {
      if (shares[used[i]] + length * change[i] < 0) length = -shares[used[i]] / change[i], leaving = used[i];
    }
    if (length == 0 || !change.allFinite()) return;
    shares(used) = (shares(used) + length * change).cwiseMax(0);
    is_stationary = leaving < 0;
    if (!is_stationary) shares[leaving] = 0;
    shares /= shares.sum();
  }
}

class Bundle {
 public:
  Bundle(Problem& problem, Order order) : problem_(problem), order_(order) {}

  Termination run(const VectorXd& theta) {
    begin_at(theta);
    while (here_.value < infinity && problem_.has_iterations_left()) {
      const bool must_run = problem_.least_gain() < 0;
      const bool moved = advance(must_run ? problem_.negligible_gain() : problem_.least_gain());
      if (is_proven_) settle_on_kinks();
      if (!moved && !is_proven_ && !must_run) break;
      const Problem::Reply reply = problem_.report(here_);
      if (reply == Problem::Reply::moved) begin_at(here_.theta);
      if (is_proven_ && !must_run) return Termination::converged;
      if (reply == Problem::Reply::stop) return Termination::stopped;
    }
    settle_on_kinks();
    problem_.set_theta(here_.theta);
    if (is_proven_) return Termination::converged;
    return problem_.has_iterations_left() ? Termination::stalled : Termination::iteration_limit;
  }

 private:
  struct Plane {
    Point point;      // with the whole gradient
    VectorXd solved;  // the inverse curvature times the gradient
  };

  void begin_at(const VectorXd& theta) {
    Curvature curvature;
    here_ = problem_.evaluate(theta, order_, 1, curvature);
    diagonal_ = curvature.diagonal_sizes();
    inverse_ = Inverse(std::move(curvature));
    planes_.clear();
    shares_.resize(0);
    add_plane(here_);
    shares_[0] = 1;
    is_proven_ = false;
  }

  /// Gathers planes until the objective has fallen by a good part of the promise. Returns whether it fell at all.
  bool advance(double least_gain) {
    const double start = here_.value;
    double first_promise = 0;
    const std::int64_t trials = 100 + 10 * std::min(problem_.job.parameters, most_planes);
    for (std::int64_t trial = 0; trial < trials && !is_proven_; ++trial) {
      VectorXd gaps(planes_.size());
      for (Eigen::Index i = 0; i < gaps.size(); ++i) gaps[i] = gap(planes_[i].point);
      mix(reach_ * products_, gaps, shares_);
      const Plane mixture = mixed(gaps);
      const double promise = gaps.dot(shares_) + reach_ * mixture.solved.dot(mixture.point.gradient);
      if (promise <= least_gain) {
        is_proven_ = reach_ >= reach_of_proof;
        least_reach_ = reach_ = std::min(10 * reach_, reach_of_proof);
        continue;
      }
      if (first_promise == 0) first_promise = promise;
      Point next = problem_.evaluate(here_.theta - reach_ * mixture.solved);
      if (next.value == infinity) {
        reach_ /= 10;
        continue;
      }
      make_room(mixture);
      add_plane(next);
      const double gain = here_.value - next.value;
      if (gain > 0.7 * promise) reach_ = std::min(2 * reach_, reach_of_proof);
      const Point& plane = planes_.back().point;
      const bool cuts = plane.gradient.dot(plane.theta - here_.theta) - gap(plane) > -0.5 * promise;
      if (gain <= 0.1 * promise && !cuts) reach_ /= 2;  // or the next trial would be the same
      if (gain < 0 && gap(plane) > 10 * promise && reach_ > least_reach_) reach_ /= 2;
      if (gain > 0.1 * promise) here_ = std::move(next);
      if (gain > least_gain) least_reach_ = 0.5;
      if (start - here_.value > 0.3 * first_promise) break;
    }
    return here_.value < start;
  }

  /// How far below the objective a plane passes here. With a learned scale the objective is not convex, so a distant
  /// plane can pass close by chance, and its distance counts too.
  [[nodiscard]] double gap(const Point& plane) const {
    const VectorXd away = here_.theta - plane.theta;
    return std::max(std::abs(here_.value - plane.value - plane.gradient.dot(away)),
                    1e-3 * away.cwiseAbs2().dot(diagonal_));
  }

  [[nodiscard]] Plane mixed(const VectorXd& gaps) const {
    const VectorXd zero = VectorXd::Zero(here_.theta.size());
    Plane sum{.point = {.theta = here_.theta, .value = here_.value - gaps.dot(shares_), .gradient = zero},
              .solved = zero};
    for (Eigen::Index i = 0; i < shares_.size(); ++i) {
      sum.point.gradient += shares_[i] * planes_[i].point.gradient;
      sum.solved += shares_[i] * planes_[i].solved;
    }
    return sum;
  }

  void add_plane(Point point) {
    point.gradient += problem_.kinks.gradient(point.theta);
    VectorXd solved = inverse_.times(point.gradient);
    append({.point = std::move(point), .solved = std::move(solved)});
  }

  void append(Plane plane) {
    const Eigen::Index last = std::ssize(planes_);
    planes_.push_back(std::move(plane));
    shares_.conservativeResize(last + 1);
    shares_[last] = 0;
    products_.conservativeResize(last + 1, last + 1);
    for (Eigen::Index i = 0; i <= last; ++i)
      products_(i, last) = products_(last, i) = planes_[i].solved.dot(planes_[last].point.gradient);
  }

  /// Drops the oldest plane that has no share. If all have one, their mixture stands for them.
  void make_room(const Plane& mixture) {
    if (shares_.size() < std::min(20 + 3 * problem_.job.parameters, most_planes)) return;
    const auto idle = std::find(shares_.begin(), shares_.end(), 0.0) - shares_.begin();
    if (idle == shares_.size()) {
      planes_.clear();
      append(mixture);
      shares_[0] = 1;
      return;
    }
    Subset kept(planes_.size());
    std::iota(kept.begin(), kept.end(), 0);
    kept.erase(kept.begin() + idle);
    planes_.erase(planes_.begin() + idle);
    shares_ = shares_(kept).eval();
    products_ = products_(kept, kept).eval();
  }

  /// The planes bring an element close to its kink, but not onto it.
  void settle_on_kinks() {
    if (problem_.kinks.empty()) return;
    for (const double distance : {1e-4, 1e-6, 1e-8, 1e-10}) {
      Point settled = problem_.evaluate(problem_.kinks.with_zeros_within(distance, here_.theta));
      if (settled.value > here_.value + problem_.negligible_gain()) continue;
      here_ = std::move(settled);
      return;
    }
  }

  Problem& problem_;
  Order order_;
  Point here_;
  VectorXd diagonal_;  // of the curvature
  Inverse inverse_;
  std::vector<Plane> planes_;
  Eigen::MatrixXd products_;  // of the planes' gradients, under the inverse curvature
  VectorXd shares_;           // of the planes in the best mixture
  double reach_ = 1;
  double least_reach_ = 0.5;
  bool is_proven_ = false;
};

}  // namespace

bool has_corners(Problem& problem, const VectorXd& theta, const VectorXd& diagonal) {
  const VectorXd gradient = problem.evaluate(theta).gradient;
  const auto bend = [&](Eigen::Index i, double distance) {
    const Point moved = problem.evaluate(theta + distance * VectorXd::Unit(theta.size(), i));
    return std::abs(moved.gradient[i] - gradient[i]) / distance;
  };
  const auto differ = [](double near, double far) { return near < 0.05 * far || near > 1e3 * far; };
  return std::ranges::any_of(Subset{0, theta.size() / 2}, [&](Eigen::Index i) {
    // An element with next to no curvature, such as a shape on its way to infinity, shows only rounding.
    if (diagonal[i] < 1e-3 * problem.row_weight) return false;
    const double near = bend(i, 1e-10);
    // The diagonal may be a rough one, so a move of a few standard errors has the last word.
    return differ(near, diagonal[i]) &&
           differ(near, bend(i, std::min(3 * std::sqrt(problem.row_weight / diagonal[i]), 1.0)));
  });
}

Termination minimise_with_corners(Problem& problem, const VectorXd& theta, Order order) {
  return Bundle(problem, order).run(theta);
}

}  // namespace gdm::plugins
