#pragma once

// What stands between an optimiser's theta and a learner's z: the priors, the parameters that they learn, and the
// changes of variables that keep a parameter inside its prior's bounds or take the funnel out of a hierarchy.

#include "train/learner.hpp"

namespace gdm {

enum class Stage : std::uint8_t {
  mode,       // the density is that of the parameters' own scales
  held,       // the same, but the priors' parameters stay where they are
  posterior,  // the density is that of theta
};

/// Theta has an element for each of the learner's, and then for the priors' learned parameters. Immutable.
class PriorLayer {
 public:
  /// Throws `dsl::Diagnostic`.
  PriorLayer(const Model& model, const Learner& learner, Stage stage);

  [[nodiscard]] std::size_t size() const { return space_.z.size(); }
  [[nodiscard]] bool has_hessian() const;
  [[nodiscard]] std::vector<int> blocks(Order order) const;
  [[nodiscard]] const std::vector<Kink>& kinks() const { return kinks_; }

  /// Whether `centre` has work to do.
  [[nodiscard]] bool has_hierarchy() const { return !pooled_.empty(); }
  /// Takes the gradient and the diagonal curvature of the rows' loss at the learner's z.
  void centre(std::span<const double> gradient, std::span<const double> diagonal);

  [[nodiscard]] std::vector<double> start() const;
  /// The learner's z, and after it the priors' parameters.
  [[nodiscard]] std::vector<double> z_of(std::span<const double> theta) const;
  /// The inverse, outside a posterior. What lies beyond a prior's bounds comes back inside them.
  [[nodiscard]] std::vector<double> theta_of(std::vector<double> z) const;
  /// Adds minus the log-priors to a loss with derivatives by z, and turns those into derivatives by theta.
  void finish(std::span<const double> theta, std::span<const double> z, Order order, EvaluationPart out) const;
  /// Writes all the parameters into the factor. An unseen level takes its prior's mode, or with `random` a draw.
  void commit(std::span<const double> z, Random* random, Factor& into) const;
  void commit_start(Factor& into) const { commit(z_of(start()), nullptr, into); }

 private:
  /// A prior, with the unknowns that it is over.
  struct Node {
    const PriorSpec* spec = nullptr;
    std::size_t size = 1;  // of a point
    Values fixed;
    std::vector<std::size_t> children;
    std::vector<std::optional<std::size_t>> learned;  // by parameter: its unknown
  };

  /// x = lower + (upper - lower) logistic(u), or an edge plus or minus exp(u), where u = start + step * theta.
  struct Bounded {
    Domain domain;
    Bounds bounds;
    double start, step;
  };

  /// The coordinate is m + s * theta, where m and s are its mean and sd given the prior's location and scale, were the
  /// rows to say `target` with this `precision`. That is non-centred where they say little, and centred where much.
  struct Pooled {
    std::size_t node;
    int location, scale;  // parameters of the prior
    double precision = 0, target = 0;
  };
  struct Pooling {
    double mean, sd, share;  // the share of the precision that is the prior's
    double gap;              // from the target to the prior's location
  };

  void add_node(const PriorSpec& spec, const State& learned);
  void choose_maps(std::size_t index);
  [[nodiscard]] Values parameters(const Node& node, std::span<const double> z) const;
  [[nodiscard]] Pooling pooling(const Pooled& pooled, std::span<const double> z) const;
  void add_prior(const Node& node, std::span<const double> z, EvaluationPart out,
                 const std::vector<std::size_t>& diagonal) const;
  void add_jacobians(std::span<const double> z, EvaluationPart out, const std::vector<std::size_t>& diagonal) const;
  void change_variables(std::span<const double> theta, std::span<const double> z, Order order, EvaluationPart out,
                        const std::vector<std::size_t>& diagonal) const;

  const Learner* learner_;
  Stage stage_;
  Space space_;
  std::vector<Node> nodes_;                 // a prior's own priors come later
  std::map<std::size_t, Bounded> bounded_;  // by element
  std::map<std::size_t, Pooled> pooled_;
  std::vector<Kink> kinks_;
};

}  // namespace gdm
