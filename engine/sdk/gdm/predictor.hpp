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
  bool has_prior = false;  // the engine applies it
};

struct PredictorLayout {
  /// A sum has one intercept, and a density's cuts can stand in for it.
  enum class Intercept : std::uint8_t {
    own,
    elsewhere,  // and the outputs must be 0 where the inputs are
    movable,    // elsewhere, but training may drop a constant: see `Trainable::dropped_intercepts`
  };

  std::vector<ColumnInfo> inputs;
  std::vector<std::string> outputs;  // their names; a lone output's is empty
  /// Adding one number to all outputs changes nothing, as under a softmax.
  bool relative = false;
  /// The rows are separable, so the engine puts a prior on every weight that has a `spread` and no prior yet.
  bool separated = false;
  std::vector<Setting> settings;  // in the order of the description
  Options options;
  Intercept intercept = Intercept::own;
  /// For training: good outputs to start from, if any are known, and the size of a typical step in an output.
  std::vector<double> start;
  double scale = 1;
  std::uint64_t seed = 0;
};

/// One number of a fitted predictor, in the columns' own units, for `gdm show`.
struct Term {
  int output = 0;
  std::string name;
  double estimate = 0;
  int parameter = 0;  // of the predictor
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
  /// What `gdm show` prints in place of the terms, if anything: whole lines.
  [[nodiscard]] virtual std::string text() const { return {}; }
  /// For a function that is linear in its terms: writes what each of them multiplies. Otherwise returns false.
  virtual bool features(const Block& /*inputs*/, Panel /*out*/) const { return false; }
};

/// What one element of theta means.
struct Weight {
  int parameter = 0;
  int input = -1;     // the column that it multiplies, if one
  int output = 0;     // the one that it moves, if only one
  double origin = 0;  // origin + theta * unit is the weight in the columns' own units
  double unit = 1;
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
  /// Only if `Trainable::is_linear`: writes what each element of theta multiplied in the last `forward`, padded.
  virtual void features(Panel /*out*/) {}
  virtual void merge(Tape& later) = 0;
  /// Writes the sums. `curvature` holds the square blocks of `Trainable::blocks`, one after another.
  virtual void collect(std::span<double> gradient, std::span<double> curvature) = 0;
};

/// What a fitted predictor needs beyond theta.
struct Completion {
  /// Gives the weight of a level that training never saw, under the prior of the predictor's parameter.
  std::function<double(int parameter)> unseen;
  std::vector<double> extra_intercepts;  // by output; empty for none
};

/// A predictor that has seen the training rows, and learns from gradients. Theta is well scaled, and starts at 0.
/// Immutable, and called from many threads at once.
class GDM_VISIBLE Trainable {
 public:
  virtual ~Trainable() = default;
  /// Those of one output stand together.
  [[nodiscard]] virtual const std::vector<Weight>& weights() const = 0;
  /// Whether its outputs are linear in theta. Exact Hessians and standard errors need that.
  [[nodiscard]] virtual bool is_linear() const { return false; }
  /// The share of the rows to hold out. The fit then ends where their loss was least, once it has stopped falling.
  [[nodiscard]] virtual double holdout() const { return 0; }
  /// The sides of the blocks along the diagonal that make up the Hessian, or with `Order::diagonal` a cheap
  /// approximation of it.
  [[nodiscard]] virtual std::vector<int> blocks(Order order) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Tape> tape(std::span<const double> theta, Order order) const = 0;
  [[nodiscard]] virtual State state(std::span<const double> theta, const Completion& completion) const = 0;
  /// With `Intercept::movable`: by how much a tape's outputs exceed those of the function that `state` gives.
  [[nodiscard]] virtual std::vector<double> dropped_intercepts(std::span<const double> /*theta*/) const { return {}; }
  /// The theta that gives these terms, as far as it has them; empty if it cannot tell.
  [[nodiscard]] virtual std::vector<double> theta_for(const std::vector<Term>& /*terms*/) const { return {}; }
};

class GDM_VISIBLE Predictor : public Plugin {
 public:
  /// The domain whose coordinates its outputs are.
  [[nodiscard]] virtual Domain range() const { return real; }
  /// The density, if any, whose first parameter it gives where a model writes it alone: `y ~ predictor(...)`.
  [[nodiscard]] virtual std::string density() const { return {}; }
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
