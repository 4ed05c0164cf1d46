#pragma once

#include "model/model.hpp"

namespace gdm {

PredictorLayout predictor_layout(const Model& model, const Factor& factor);

/// A density whose parameter is `link(predictor(inputs))`. Its blocks hold the response, then the inputs.
class RegressionDistribution final : public Tabulated {
 public:
  RegressionDistribution(const Model& model, const Factor& factor);

  void score(const Block& block, Groups groups, Panel scores, Need need) const override;
  void tabulate(const Block& block, Groups groups, Panel scores) const override;
  [[nodiscard]] const Function& function() const { return *function_; }

 private:
  /// The parameter's coordinates, and after them `spare` more columns, in memory that is this thread's.
  [[nodiscard]] Panel coordinates(const Block& block, int spare) const;

  std::unique_ptr<Function> function_;
  const CurvedLink* link_;  // null if it is canonical
  const CategoricalResponse* response_;
  int width_;
  int levels_;
};

}  // namespace gdm
