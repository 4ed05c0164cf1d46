#pragma once

#include <gdm/moments.hpp>

#include "gaussian.hpp"
#include "scatter.hpp"

namespace gdm::plugins {

/// Throws `ArgumentError` if a covariance of these columns would be too large.
inline void require_few_columns(const Layout& layout, const std::string& density, const std::string& instead) {
  constexpr std::size_t most = 10000;
  if (layout.columns.size() <= most) return;
  throw ArgumentError({}, "'" + density + "' takes at most " + std::to_string(most) + " columns",
                      "use " + instead + "()");
}

/// The means and scatter of each level. Gaps are filled by the E step of EM under the current distribution; in the
/// first pass, which has none, rows with gaps give only each column's own moments.
class GaussianStatistics final : public Statistics, public Resumable {
 public:
  GaussianStatistics(const Layout& layout, const Values& values, const Gaussian* current);

  void add(const Block& block, Groups groups) override;
  /// Adds rows whose covariance is the level's divided by their own precision, which is given by row of the block.
  void add_with_precisions(const Block& block, const Group& group, const double* precisions);
  void merge(Statistics& later) override;
  void estimate(Values& values, Estimate& result) override;  // in estimate.cpp
  [[nodiscard]] State save() override;                       // in resume.cpp, as is the next
  void resume(const State& saved, const Renumbering& renumbering) override;

 private:
  friend class GaussianEstimator;

  [[nodiscard]] std::size_t scatter_of(int level) const { return scatters_.size() == 1 ? 0 : level; }
  void add_products(const Block& block, Groups groups);
  /// Moves the sums of products into the centroids and scatters.
  void settle_products();
  void add_complete_rows(const Group& group);
  void add_completed(const Group& group);
  void add_fourth_powers(std::span<const double* const> columns, const Group& group);

  const Layout& layout_;
  const Values& values_;
  const Gaussian* current_;
  std::vector<int> used_;  // the columns gathered: all, or those that `current_` keeps
  std::vector<Centroid> centroids_;
  std::vector<Scatter> scatters_;         // one if the covariance is shared
  std::vector<Eigen::MatrixXd> spreads_;  // beside each: the conditional covariances of filled cells
  std::vector<double> fourth_powers_;     // beside each, for Ledoit and Wolf: the sum of |standardised residual|^4
  std::vector<Moments> partial_;          // by level and column, of the first pass's rows with gaps
  Eigen::MatrixXd products_;              // by level: the weight, then the weighted sum of each term
  bool had_gaps_ = false;
  std::vector<const double*> columns_;
  PanelStore completed_;
  const double* precisions_ = nullptr;  // of the rows being added; null: all 1
};

}  // namespace gdm::plugins
