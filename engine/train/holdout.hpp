#pragma once

// Stopping where the loss of rows that are held out is least.

#include "model/frame.hpp"

namespace gdm {

/// The same rows twice, each with a weight of 0 in one of the two.
struct Holdout {
  Frame training;
  Frame validation;

  /// Whole sequences go together. None if too few rows would be held out to judge by.
  static std::optional<Holdout> split(const Model& model, const Frame& frame, double share, std::uint64_t seed);
};

/// The rows that have weight.
Frame without_weightless(const Model& model, const Frame& frame);

class BestSoFar {
 public:
  explicit BestSoFar(int patience) : patience_(patience) {}

  /// Takes the loss after the next step, and returns whether it is the least.
  bool take(double loss) {
    ++steps_;
    if (!(loss < least_)) return false;
    least_ = loss;
    best_ = steps_;
    return true;
  }
  [[nodiscard]] bool is_over() const { return steps_ - best_ >= patience_; }
  [[nodiscard]] int best_step() const { return best_; }

 private:
  int patience_;
  int steps_ = 0;
  int best_ = 0;
  double least_ = infinity;
};

}  // namespace gdm
