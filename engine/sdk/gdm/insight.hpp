#pragma once

// Further base classes for a `Distribution` that has more inside it than `gdm show` and `gdm predict` would find.

#include <gdm/density.hpp>
#include <gdm/predictor.hpp>

namespace gdm {

/// For `gdm predict --hidden`: topics' shares, a best parse, hidden units.
class GDM_VISIBLE Revealing {
 public:
  virtual ~Revealing() = default;
  /// Numbers or texts.
  [[nodiscard]] virtual std::vector<ColumnInfo> hidden_columns() const = 0;
  /// Writes them for the groups' rows, of which none is in two groups. Cells that it leaves alone are missing.
  virtual void reveal(const Block& block, Groups groups, std::span<CellWriter> columns) const = 0;
};

/// For `gdm show`, in place of the opaque parameters.
class GDM_VISIBLE Listing {
 public:
  virtual ~Listing() = default;
  struct Entry {
    std::string parameter;
    std::string term;
    double estimate = 0;
  };
  /// For `--format csv`.
  [[nodiscard]] virtual std::vector<Entry> entries(int level) const = 0;
  /// For reading: whole lines.
  [[nodiscard]] virtual std::string text(int level) const = 0;
};

}  // namespace gdm
