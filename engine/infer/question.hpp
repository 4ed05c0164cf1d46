#pragma once

#include "infer/row_measure.hpp"
#include "model/frame.hpp"

namespace gdm {

/// What an inference is to work out.
struct Question {
  enum class Goal : std::uint8_t {
    groups,     // only to divide the rows: one with a missing parent joins no group, and nothing is scored
    density,    // each row's log-density
    posterior,  // that, and the posterior of what it hides
  };

  Goal goal = Goal::posterior;
  Need need = Need::absolute;                // with `relative`, log-densities only tell whether a row is possible
  std::vector<std::vector<int>> asked = {};  // lists of categories, whose joint posteriors are wanted
  bool weighted = false;                     // posteriors and groups carry the frame's weights
  std::set<int> wanted = {};                 // missing numbers whose parents must be inferred all the same
  /// Further log-factors: for a missing category by its level, and for a factor by its level and row.
  std::map<int, std::vector<double>> variable_tilts = {};
  std::map<int, std::function<double(const Block& block, int level, int row)>> factor_tilts = {};
  std::map<int, std::vector<Interval>> intervals = {};  // by number: the bounds that the latter stand for
  bool checks_scores = true;                            // a score that is NaN or infinite is an error

  // For rows that a sequence ties together.
  enum class Path : std::uint8_t { none, best, drawn };
  Path path = Path::none;
  std::uint64_t seed = 0;     // of a drawn path
  bool scores_chains = true;  // if not, their columns are whole, and the rows may be out of their sequences

  [[nodiscard]] bool asks_about(int category) const {
    return variable_tilts.contains(category) ||
           std::ranges::any_of(asked, [&](const auto& scope) { return std::ranges::count(scope, category) > 0; });
  }
};

}  // namespace gdm
