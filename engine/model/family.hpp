#pragma once

// A factor as a method with formulas sees it: see <gdm/conjugate.hpp>.

#include <gdm/conjugate.hpp>
#include <gdm/panel_store.hpp>

#include "model/model.hpp"

namespace gdm {

/// What is known of a line's family without a table; none if no `Family` can describe it.
std::optional<Family> outline_family(const Line& line);
/// For a factor that has an outline, and is bound if it is a regression.
Family family_of(const Factor& factor);

/// Turns a regression's blocks into its family's. One thread uses it at a time.
class FamilyBlock {
 public:
  explicit FamilyBlock(const Factor& factor);
  Block convert(const Block& block);

 private:
  const Line* line_;
  std::shared_ptr<const RegressionDistribution> regression_;
  std::size_t children_;
  std::vector<Term> terms_;
  std::vector<int> learned_;  // of the terms
  PanelStore store_;
  std::vector<Cells> cells_;
};

/// For a factor that the model's method has solved.
std::unique_ptr<SolvedFamily> solved_family(const Model& model, const Factor& factor);
std::shared_ptr<const Distribution> predictive_distribution(const Model& model, const Factor& factor);

}  // namespace gdm
