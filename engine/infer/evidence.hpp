#pragma once

// Conditions on a model's variables, as `query` and `sample --given` write them.

#include "infer/inference.hpp"
#include "infer/row_measure.hpp"

namespace gdm {

class Evidence {
 public:
  Evidence(const Model& model, const dsl::Source& source) : model_(&model), source_(&source) {}

  /// Whether an expression only names a variable, and is no condition.
  [[nodiscard]] static bool is_bare(const dsl::Expression& item);
  /// The variable that an expression names. Throws `dsl::Diagnostic`, as does `add`.
  [[nodiscard]] int variable(const dsl::Expression& name) const;
  /// An `event` must have a probability, so it cannot fix a continuous number.
  void add(const dsl::Expression& condition, bool event);

  /// Sets the cells that the conditions fix, computes what derives from them, and returns the rest as tilts.
  Question apply(Frame& frame) const;
  /// The bounds on a factor's columns.
  [[nodiscard]] Region region(const Factor& factor) const;
  [[nodiscard]] bool mentions(int variable) const {
    return points_.contains(variable) || levels_.contains(variable) || intervals_.contains(variable);
  }
  [[nodiscard]] std::optional<double> point(int variable) const;
  /// Whether two conditions on one variable rule each other out.
  [[nodiscard]] bool contradictory() const;

 private:
  void compare(const dsl::Expression& left, const std::string& sign, const dsl::Expression& right, bool event);
  void restrict_levels(int id, const std::string& sign, const dsl::Expression& value);
  void restrict_number(int id, const std::string& sign, const dsl::Expression& value, bool event);
  /// A factor's cells that are fixed.
  [[nodiscard]] std::vector<double> cells(const Factor& factor) const;
  [[nodiscard]] double number(const dsl::Expression& value) const;

  const Model* model_;
  const dsl::Source* source_;
  std::map<int, double> points_;
  std::map<int, std::vector<bool>> levels_;
  std::map<int, std::vector<Interval>> intervals_;
  bool clash_ = false;
};

}  // namespace gdm
