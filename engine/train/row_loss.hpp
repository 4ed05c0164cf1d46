#pragma once

// The rows' part of an objective: passes that feed the learners' sums.

#include <mutex>

#include "infer/inference.hpp"
#include "train/learner.hpp"

namespace gdm {

/// Which likelihood the rows give.
enum class Likelihood : std::uint8_t {
  seen,         // of the rows whose parents are seen
  expected,     // given the posteriors under the model as it stands: one maximising step of EM
  marginal,     // with all that they hide summed out
  conditional,  // of the target, given the rest
};

/// The rows of one evaluation: one block in `every`, or a range of the shuffled rows.
struct Selection {
  int every = 1;
  std::optional<Range> batch = {};
};

/// Many threads may use it at once.
class RowLoss {
 public:
  /// One learner at one point.
  struct Part {
    const Learner* learner;
    std::vector<double> z;
    EvaluationPart out;
  };

  RowLoss(const Model& model, const Frame& frame, Likelihood likelihood, std::uint64_t seed);

  /// Adds the loss to the parts, scaled up to all rows. Returns what belongs to none of them.
  double add(std::span<const Part> parts, Order order, bool expected, Selection rows);

 private:
  /// Returns the loss of the whole model, if it is inferred anew.
  double run(const Model& model, const Frame& frame, std::span<const Part> parts, Order order, bool expected,
             Selection rows) const;
  double add_marginal(std::span<const Part> parts, Order order, const Frame& frame, Selection rows);
  const Frame& shuffled();

  const Model& model_;
  const Frame& frame_;
  Likelihood likelihood_;
  std::uint64_t seed_;
  bool hides_inputs_;
  std::once_flag shuffling_;
  Frame shuffled_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Model>> spare_models_;
};

}  // namespace gdm
