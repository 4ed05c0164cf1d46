#pragma once

#include "model/model.hpp"

namespace gdm {

/// A model's numbers, by names such as "height.mean[sex=F]".
using NamedValues = std::map<std::string, double>;
NamedValues parameters_by_name(const Model& model);

/// A number that may cost a pass over the rows, and so is worked out only if it is read.
class Deferred {
 public:
  Deferred(double known) : value_(known) {}
  explicit Deferred(std::function<double()> compute) : compute_(std::move(compute)) {}

  operator double() const {
    if (!value_) value_ = compute_();
    return *value_;
  }

 private:
  mutable std::optional<double> value_;
  std::function<double()> compute_;
};

/// Valid only during the call of a hook.
struct FitState {
  int iteration = 0;       // the steps taken so far
  Deferred objective = 0;  // minus the log-posterior, summed over the rows
  double elapsed = 0;      // seconds since the fit began
  /// A hook may change these two. Theta is empty unless the method follows gradients.
  std::span<double> theta;
  Options* options = nullptr;
  const Description* method = nullptr;  // null for a closed form
  std::function<Model()> fitted;        // the model as it stands
  /// Changes some of its parameters. Empty for a closed form, for a posterior, and once the fit has ended.
  std::function<void(const NamedValues&)> set;
};

/// What a fit calls as it goes, on the thread that started it. An exception from a hook ends the fit.
class Hooks {
 public:
  virtual ~Hooks() = default;
  virtual void on_start(const FitState& /*state*/) {}
  /// These two return false to stop the fit and keep the parameters as they are.
  virtual bool on_iteration(const FitState& /*state*/) { return true; }
  virtual bool on_batch(const FitState& /*state*/) { return true; }
  virtual void on_finish(const FitState& /*state*/) {}
};

}  // namespace gdm
