#pragma once

#include "model/plain_rows.hpp"
#include "model/row_parameters.hpp"

namespace gdm {

PredictorLayout predictor_layout(const Model& model, const Factor& factor, int predictor);

/// A density with parameters that differ from row to row. Its blocks hold the factor's children, then its inputs.
class RegressionDistribution final : public Tabulated, public Indirect {
 public:
  RegressionDistribution(const Model& model, const Factor& factor);

  void score(const Block& block, Groups groups, Panel scores, Need need) const override;
  void tabulate(const Block& block, Groups groups, Panel scores) const override;
  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override;
  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override;
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override;

  [[nodiscard]] PlainRows plain(const Block& block, const Group& group) const override;

  [[nodiscard]] const RowParameters& parameters() const { return parameters_; }
  [[nodiscard]] const Function& function(int predictor, int level) const;
  /// The coordinates at one level, and after them `spare` more columns, in memory that is this thread's.
  [[nodiscard]] Panel coordinates(const Block& block, int level, int spare) const;

 private:
  using Ask = std::function<bool(const Distribution&, const Block&, Groups)>;
  /// The density of a group's rows, with whatever it does not implement worked out. It takes `groups_by_row`.
  [[nodiscard]] std::shared_ptr<const Distribution> of_rows(const Block& block, const Group& group) const;
  bool ask_rows(const Block& block, Groups groups, const Ask& ask) const;

  const Line& line_;
  RowParameters parameters_;
  Values values_;
  int outcomes_;
  const Response* response_;                                       // null if the density has none
  std::vector<std::vector<std::unique_ptr<Function>>> functions_;  // by predictor, then by level unless it is shared
  std::vector<std::vector<double>> constants_;                     // by level
};

}  // namespace gdm
