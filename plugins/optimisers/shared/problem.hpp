#pragma once

#include "kinks.hpp"

namespace gdm::plugins {

struct Point {
  VectorXd theta;
  double value = 0;
  VectorXd gradient;  // of the smooth part: without the kinks' terms
};

/// A method's defaults for `stopping_options`.
struct Limits {
  int iterations = 0;
  double tolerance = 0;  // of the gain still to come, for each row
};

/// The Hessian if it is cheap and has no block larger than `largest`, or else the approximation.
inline Order affordable_curvature(const Job& job, std::int64_t largest) {
  return job.cheap_hessian && job.largest_block <= largest ? Order::hessian : Order::diagonal;
}

/// A smooth objective as a method meets it: in vectors, with the options and the monitor of one fit.
/// Hooks can change the options in any report, so nothing here remembers them.
class Problem {
 public:
  enum class Reply : std::uint8_t { go_on, moved, stop };

  Problem(Smooth& objective, Limits defaults, const Options& written, Monitor& monitor);

  [[nodiscard]] VectorXd theta() const;
  void set_theta(const VectorXd& theta);
  [[nodiscard]] std::vector<int> blocks(Order order) const { return objective_.blocks(order); }

  Point evaluate(const VectorXd& theta, int every = 1);
  Point evaluate(const VectorXd& theta, Order order, int every, Curvature& curvature);
  Point evaluate_batch(const VectorXd& theta, std::int64_t first, std::int64_t count);

  [[nodiscard]] bool has_iterations_left() const;
  /// The gain below which the fit has converged; negative if it must run every iteration.
  [[nodiscard]] double least_gain() const;
  /// The gain below which a fit that has run all its iterations counts as converged.
  [[nodiscard]] double negligible_gain() const;

  /// Ends an iteration at `here`. If a hook moves theta, `here` follows.
  Reply report(Point& here);
  /// The same for a method that moves the objective's own theta. Returns false if the fit must stop.
  bool report(double value);
  /// The same after a batch.
  Reply report_batch(VectorXd& theta, double estimate);
  /// For a step that has left the valid values, when the user chose its length.
  [[noreturn]] void blame_rate() const;

  const Job job;
  const Kinks kinks;
  const Options& options;
  /// The total weight of the rows, or 1 if there are none.
  const double weight;
  const double row_weight;

 private:
  Point point_at(const VectorXd& theta) const;
  Reply reply(bool proceeds, VectorXd& theta) const;

  Smooth& objective_;
  Limits defaults_;
  Monitor& monitor_;
  Evaluation evaluation_;
  std::int64_t iterations_ = 0;
};

}  // namespace gdm::plugins
