#pragma once

// The abilities of plugins that work along a sequence. The engine has the one chain routine.

#include <gdm/description.hpp>

namespace gdm {

/// Makes the density of a category depend on that category's level in the row before.
class GDM_VISIBLE Chain {
 public:
  virtual ~Chain() = default;
  /// If so, it is an ordinary density whose blocks have one more column: the level before, which is `empty_code` at the
  /// start of a sequence and `unseen_code` where it is not known. Its statistics may get made-up rows, one for each
  /// pair of levels with their expected count as its weight.
  ///
  /// If not, the engine normalises it over each whole sequence, and never binds it. Its first parameter is then each
  /// level's score in each row, from a predictor, and its second the score of each pair of levels.
  [[nodiscard]] virtual bool is_normalised() const { return true; }
  /// Of the normal prior that the scores of the pairs get where a model gives them none.
  [[nodiscard]] virtual double pair_sd() const { return infinity; }
};

/// A feature whose output is its input from another row of the sequence. The engine does the moving.
class GDM_VISIBLE Shifting {
 public:
  virtual ~Shifting() = default;
  /// How many rows back; negative for ahead.
  [[nodiscard]] virtual std::int64_t shift(const Options& options) const = 0;
};

}  // namespace gdm
