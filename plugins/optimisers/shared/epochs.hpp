#pragma once

// The method behind `sgd` and `adam`: passes over batches in a random order, with momentum. They differ in how they
// scale each element's step.

#include <optional>

#include "problem.hpp"

namespace gdm::plugins {

class Scaling {
 public:
  virtual ~Scaling() = default;
  /// The rate to try first, if none is written.
  [[nodiscard]] virtual double first_rate() const = 0;
  /// Takes the diagonal of the mean loss's curvature, unless a written rate asks for the plain method.
  virtual void begin_epoch(const std::optional<VectorXd>& curvature) = 0;
  /// Takes a batch's gradient of the mean loss, and gives each element's step at a rate of 1.
  virtual const VectorXd& steps(const VectorXd& gradient) = 0;
  /// The epoch is undone.
  virtual void undo_epoch() {}
};

constexpr double usual_momentum = 0.9;

std::vector<Option> epoch_options();
/// The written size, or the power of 2 from `least` to a block's rows that gives at least 64 batches.
std::int64_t batch_size(const Problem& problem, int least);
std::vector<std::int64_t> shuffled_batches(const Problem& problem, std::int64_t batches, std::uint64_t epoch);

Termination run_epochs(Smooth& objective, Scaling& scaling, const Options& options, Monitor& monitor);

}  // namespace gdm::plugins
