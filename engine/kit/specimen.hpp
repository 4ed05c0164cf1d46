#pragma once

// Any density without scalar parameters to choose is checked at the values that it learns from made-up rows.

#include "kit/bench.hpp"

namespace gdm::kit {

struct Specimen {
  enum class Space : std::uint8_t { levels, numbers, positives, fractions, shares, counts, presences };

  /// Rows, and the measure that each stands for in a sum or an integral.
  struct Grid {
    RowList rows;
    Numbers measures;
  };

  /// What suits the density's support.
  static Specimen of(const Named<Density>& density);

  /// By turns at level 0 and level 1 of the parent `g`.
  [[nodiscard]] RowList rows() const;
  [[nodiscard]] Trial trial(const RowList& rows) const;
  /// Along one column, and over whole rows. A `fineness` of 1 suits a smooth density.
  [[nodiscard]] Grid axis(double fineness) const;
  [[nodiscard]] Grid grid(double fineness) const;

  std::string call;
  Space space = Space::numbers;
  int width = 1;
  int levels = 3;
  std::string words = {};  // the feature that makes a column of counts
};

void check_specimen(const Bench& bench, const Specimen& specimen, Verdicts& verdicts);

}  // namespace gdm::kit
