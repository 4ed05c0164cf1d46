#pragma once

// A feature turns columns into columns. What it learns, it learns from the training rows alone.

#include <gdm/description.hpp>
#include <gdm/random.hpp>
#include <gdm/rows.hpp>
#include <memory>
#include <optional>

namespace gdm {

struct FeatureLayout {
  std::vector<ColumnInfo> inputs;
  std::vector<ColumnInfo> outputs;
  Options options;
};

/// A fitted feature. Immutable, and called from many threads at once.
class GDM_VISIBLE Transform {
 public:
  virtual ~Transform() = default;
  virtual void apply(const Block& inputs, std::span<CellWriter> outputs) const = 0;
  /// For a feature with a state: the options under which it does the same without learning; none if there are none.
  [[nodiscard]] virtual std::optional<Options> written() const { return std::nullopt; }
  /// For drawing rows in the table's own columns: writes inputs that give these outputs, choosing at random where
  /// several do. Returns false if it cannot.
  virtual bool invert(const Block& /*outputs*/, std::span<Random> /*by_row*/, std::span<CellWriter> /*inputs*/) const {
    return false;
  }
};

class GDM_VISIBLE Feature : public Plugin {
 public:
  /// The kind that its inputs are read as; none for the kind that their cells suggest.
  [[nodiscard]] virtual std::optional<Kind> reads() const { return Kind::number; }
  /// Whether it takes all its columns at once, rather than one at a time.
  [[nodiscard]] virtual bool joint() const { return false; }
  /// The names and kinds of its outputs, from those of the inputs. `wanted` is the kind that their use calls for, if
  /// any. An output with its input's name is that column itself, and any levels that it lists are then all it may have.
  [[nodiscard]] virtual std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                        std::optional<Kind> wanted) const = 0;
  /// Whether `learn` needs the model's target, a category, as a last column of each block.
  [[nodiscard]] virtual bool supervised(const Options& /*options*/) const { return false; }
  /// Whether it has no state, and learning from parts of the rows and joining their levels equals learning from all.
  [[nodiscard]] virtual bool incremental(const Options& /*options*/) const { return false; }
  /// Learns its state, and sets the levels of `layout.outputs`. `rows` is null where the model has no data.
  virtual State learn(FeatureLayout& /*layout*/, const Rows* /*rows*/) const { return {}; }
  /// The result keeps no reference to the arguments. Throws `Error` if the state does not suit the layout.
  [[nodiscard]] virtual std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& state) const = 0;
};

}  // namespace gdm
