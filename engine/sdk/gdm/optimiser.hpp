#pragma once

// An optimiser sees an objective to minimise, and nothing of the model behind it.

#include <gdm/description.hpp>
#include <span>

namespace gdm {

struct Evaluation {
  double value = 0;  // minus the log-posterior, summed over the rows
  std::vector<double> gradient;
  std::vector<double> curvature;  // the symmetric blocks of `Smooth::blocks`, one after another
};

/// The outline of a fit, from which optimisers say how well they suit it.
struct Job {
  std::int64_t rows = 0;
  std::int64_t parameters = 0;
  std::int64_t largest_block = 0;  // of the Hessian
  bool hidden = false;             // the rows hide something, so the objective is `Alternating`, not `Smooth`
};

class GDM_VISIBLE Objective {
 public:
  virtual ~Objective() = default;
  [[nodiscard]] virtual Job job() const = 0;
};

/// An objective with derivatives, over well-scaled unconstrained coordinates.
class GDM_VISIBLE Smooth : public Objective {
 public:
  /// Holds the start, and takes the result.
  virtual std::span<double> theta() = 0;
  /// The sides of the blocks along the diagonal: of the Hessian, or with `Order::diagonal` of a cheap approximation.
  [[nodiscard]] virtual std::vector<int> blocks(Order order) const = 0;
  /// Reads one block of rows in `every`, and scales the sums up to all rows. The value is infinite, never NaN,
  /// where theta is not valid.
  virtual void evaluate(std::span<const double> theta, Order order, int every, Evaluation& out) = 0;
  /// The mean weight of a row.
  [[nodiscard]] virtual double row_weight() const = 0;
};

/// An objective that is minimised by turns: infer what is hidden, then estimate as if it were seen.
class GDM_VISIBLE Alternating : public Objective {
 public:
  /// Gathers the expected statistics from one block of rows in `every`, or from all if a sample will not do.
  /// Returns minus the log-likelihood of those rows.
  virtual double expect(int every) = 0;
  virtual void maximize() = 0;
  /// The total weight of the rows.
  [[nodiscard]] virtual double weight() const = 0;
  /// Multiplies the weights of the rows that have no target.
  virtual void weigh_unlabelled(double factor) = 0;

  /// Whether there is a latent variable, and so more than one way to start. The objective arrives at attempt 0.
  [[nodiscard]] virtual bool has_random_start() const = 0;
  /// The same attempt always gives the same start.
  virtual void restart(int attempt) = 0;
};

/// Where an optimiser reports each iteration: progress bars and hooks listen here.
class GDM_VISIBLE Monitor {
 public:
  virtual ~Monitor() = default;
  /// Call with the objective in its new state. Returns false if the fit must stop.
  virtual bool proceed(double objective) = 0;
};

enum class Termination : std::uint8_t {
  converged,
  iteration_limit,
  stalled,  // no step lowers the objective, although the gradient is not small
  stopped,  // by the monitor
};

class GDM_VISIBLE Optimiser : public Plugin {
 public:
  /// 0 if it cannot do the job. Of the others, the highest is the default; gdm's own give 1 to 10.
  [[nodiscard]] virtual int suitability(const Job& job) const = 0;
  /// `objective` is of a kind that `suitability` accepted.
  virtual Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const = 0;
};

/// The options that every iterative method takes.
inline std::vector<Option> stopping_options() {
  return {{.name = "iterations", .type = Option::Type::whole, .summary = "the most steps", .lowest = 1, .highest = 1e9},
          {.name = "tolerance", .summary = "the relative gain at which to stop; 0 runs every iteration", .highest = 1}};
}

}  // namespace gdm
