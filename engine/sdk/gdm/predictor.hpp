#pragma once

// A predictor is a function from a row's inputs to one or more outputs. It knows no density and no optimiser.

#include <gdm/description.hpp>
#include <gdm/rows.hpp>
#include <memory>
#include <optional>
#include <set>
#include <span>

namespace gdm {

/// What the model says about one of a predictor's parameters.
struct Setting {
  std::optional<Constant> fixed;
  std::optional<double> prior_mode;  // set if the parameter has a prior, which the engine applies
};

struct PredictorLayout {
  std::vector<ColumnInfo> inputs;
  std::vector<std::string> outputs;  // their names; a lone output's is empty
  /// Adding one number to all outputs changes nothing, as under a softmax.
  bool relative = false;
  /// The rows are separable, so the engine puts a prior on every weight that has a `spread` and no prior yet.
  bool separated = false;
  std::vector<Setting> settings;  // in the order of the description
  Options options;
};

/// One number of a fitted predictor, in the columns' own units, for `gdm show`.
struct Term {
  int output = 0;
  std::string name;
  double estimate = 0;
};

/// A fitted predictor. Immutable, and called from many threads at once.
class GDM_VISIBLE Function {
 public:
  virtual ~Function() = default;
  /// Writes finite outputs for every row, whatever is missing.
  virtual void evaluate(const Block& inputs, Panel outputs) const = 0;
  [[nodiscard]] virtual std::vector<Term> terms() const = 0;
  /// The values of its parameters that would fix this function in a model; none if it is opaque.
  [[nodiscard]] virtual std::vector<Constant> written() const { return {}; }
};

/// What one element of theta means.
struct Weight {
  int parameter = 0;
  int input = -1;     // the column that it multiplies, if one
  double unit = 1;    // theta * unit is the weight in the column's own units
  double spread = 0;  // theta * spread is the weight of the standardised input; 0 for an intercept
  double reach = 1;   // the most that a step of 1 in theta moves an output on the training rows
};

/// Sums derivatives by theta over a range of rows. One thread uses it at a time.
class GDM_VISIBLE Tape {
 public:
  virtual ~Tape() = default;
  virtual void forward(const Block& inputs, Panel outputs) = 0;
  /// Takes the loss's derivatives by the outputs of the last `forward`: `second` is their diagonal or triangle.
  /// Both are 0 from the block's last row up to `block_rows`.
  virtual void backward(Panel first, Panel second) = 0;
  virtual void merge(Tape& later) = 0;
  /// Writes the sums. `curvature` holds the square blocks of `Trainable::blocks`, one after another.
  virtual void collect(std::span<double> gradient, std::span<double> curvature) = 0;
};

/// A predictor that has seen the training rows, and learns from gradients. Theta is well scaled, and starts at 0.
class GDM_VISIBLE Trainable {
 public:
  virtual ~Trainable() = default;
  [[nodiscard]] virtual const std::vector<Weight>& weights() const = 0;
  /// The sides of the blocks along the diagonal that make up the Hessian, or with `Order::diagonal` a cheap
  /// approximation of it.
  [[nodiscard]] virtual std::vector<int> blocks(Order order) const = 0;
  /// Never called while a tape is in use.
  virtual void set(std::span<const double> theta) = 0;
  [[nodiscard]] virtual std::unique_ptr<Tape> tape(Order order) const = 0;
  [[nodiscard]] virtual State state() const = 0;
};

class GDM_VISIBLE Predictor : public Plugin {
 public:
  /// The domain of its outputs.
  [[nodiscard]] virtual Domain range() const { return real; }
  /// Throws `ArgumentError` if the settings do not suit the inputs.
  virtual void check(const PredictorLayout& /*layout*/) const {}
  /// The result keeps no reference to the arguments. Throws `Error` if the state does not suit the layout.
  [[nodiscard]] virtual std::unique_ptr<Function> bind(const PredictorLayout& layout, const State& state) const = 0;
};

/// The ability of a predictor to learn from gradients.
class GDM_VISIBLE Training {
 public:
  virtual ~Training() = default;
  [[nodiscard]] virtual std::unique_ptr<Trainable> prepare(const PredictorLayout& layout, const Rows& rows,
                                                           std::set<Finding>& findings) const = 0;
};

}  // namespace gdm
