#pragma once

// The ability of a predictor to learn by itself, in rounds, as trees do. It knows no density: in each round the engine
// hands it the loss's derivatives by its outputs, having fitted the regression's other parameters to them.

#include <gdm/predictor.hpp>
#include <gdm/workshop.hpp>

namespace gdm {

/// All the training rows, in memory. It outlives the `Grower`.
struct Lesson {
  std::int64_t rows = 0;
  std::vector<Block> blocks;  // of the inputs; all but the last have `block_rows` rows
  /// By row. A row with 0 is held out, or belongs to another predictor, or has no response: learn nothing from it.
  std::vector<double> weights;
  bool is_weighted = false;  // the model has a `weight` line
  /// By row, if the response is a category and this predictor's outputs are all of its logits, or its log-odds, with no
  /// other term; a predictor can then work from the likelihood itself. Otherwise empty.
  std::vector<std::int32_t> classes;
  int class_count = 0;
};

/// Each has a number for each row, for one output after another.
struct Round {
  /// Of the loss, times the rows' weights. `second` is never negative. Both are empty unless `wants_derivatives`.
  std::span<const double> first, second;
  /// To be updated, in every row, whatever its weight. They start at `PredictorLayout::start`, or else at 0.
  std::span<double> outputs;
};

/// One thread uses it at a time.
class GDM_VISIBLE Grower {
 public:
  virtual ~Grower() = default;
  [[nodiscard]] virtual bool wants_derivatives() const { return true; }
  /// Returns false once it has nothing more to add.
  virtual bool grow(Round round) = 0;
  /// What `Predictor::bind` takes, as it stood after the first `rounds` rounds, which may be 0 or more than it had.
  [[nodiscard]] virtual State state(int rounds) const = 0;
};

struct Schedule {
  int rounds = 1;  // the most
  /// The share of the rows to hold out. Growing then ends once their loss has not fallen for `patience` rounds, and on
  /// a small table is repeated on all the rows for the best number of rounds.
  double holdout = 0;
  int patience = 20;
};

/// A further base class for a `Predictor`.
class GDM_VISIBLE Growing {
 public:
  virtual ~Growing() = default;
  [[nodiscard]] virtual Schedule schedule(const Options& options) const = 0;
  /// All the arguments outlive the result. Throws `ArgumentError` for what it cannot do.
  [[nodiscard]] virtual std::unique_ptr<Grower> start(const PredictorLayout& layout, const Lesson& lesson,
                                                      Workshop& workshop) const = 0;
};

}  // namespace gdm
