#pragma once

// An optimiser sees an objective to minimise, and nothing of the model behind it.

#include <gdm/density.hpp>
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
  bool hidden = false;             // the objective is `Alternating`, not `Smooth`, as the rows hide something
  bool cheap_hessian = true;       // if not, a Hessian costs two gradients for each parameter
  bool kinked = false;             // see `Smooth::kinks`
  bool rugged = false;  // a predictor is not linear in theta, so there are many minima, and curvatures mislead
  std::uint64_t seed = 0;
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
  /// where theta is not valid. Many threads may call it at once.
  virtual void evaluate(std::span<const double> theta, Order order, int every, Evaluation& out) = 0;
  /// The value and the gradient from the rows [first, first + count) of a shuffled order that never changes, scaled
  /// up to all rows. Ranges that do not straddle a multiple of `block_rows` are the cheapest.
  virtual void evaluate_batch(std::span<const double> theta, std::int64_t first, std::int64_t count,
                              Evaluation& out) = 0;
  /// The mean weight of a row.
  [[nodiscard]] virtual double row_weight() const = 0;
  /// For each element of theta, the term slope * |theta - at| of the objective; empty if all slopes are 0. Values
  /// include these terms, and gradients slope * sign(theta - at), with a sign of 0 at the kink itself.
  [[nodiscard]] virtual std::vector<Kink> kinks() const { return {}; }
};

/// Points of equal weight that stand for a posterior.
struct Draws {
  std::vector<double> theta;  // one draw after another, and one chain after another
  int chains = 0;             // of equal length; 0 if the draws are independent
  std::int64_t divergences = 0;
  /// What a user should know about their quality, with the remedy. The engine itself checks that chains agree.
  std::vector<std::string> warnings = {};
};

/// Minus the log-density of the posterior of theta. Theta starts near its mode.
class GDM_VISIBLE Sampled : public Smooth {
 public:
  /// Calls `work` with each of [0, count), on as many threads as there are, and waits for all.
  virtual void in_parallel(int count, const std::function<void(int)>& work) = 0;
  /// Takes the result.
  virtual void keep(Draws draws) = 0;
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
  /// Call with the objective in its new state, on the thread that runs `minimise`. Returns false if the fit must stop.
  /// A hook may change the objective's theta and the method's options meanwhile, so read both again afterwards.
  virtual bool proceed(double objective) = 0;
  /// The same after each batch, with that batch's estimate of the objective.
  virtual bool proceed_after_batch(double /*objective*/) { return true; }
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
  /// Whether it gives a posterior, so that its objective is `Sampled`, rather than one point.
  [[nodiscard]] virtual bool gives_posterior() const { return false; }
  /// `objective` is of a kind that `suitability` accepted.
  virtual Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const = 0;
};

/// The options that every iterative method takes.
inline std::vector<Option> stopping_options(double iterations = missing_number, double tolerance = missing_number) {
  return {{.name = "iterations",
           .type = Option::Type::whole,
           .summary = "the most steps",
           .lowest = 1,
           .highest = 1e9,
           .fallback = iterations},
          {.name = "tolerance",
           .summary = "the relative gain at which to stop; 0 runs every iteration",
           .highest = 1,
           .fallback = tolerance}};
}

}  // namespace gdm
