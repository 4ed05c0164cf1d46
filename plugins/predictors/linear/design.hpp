#pragma once

// The features of a linear predictor. The dense ones come first: a constant, then each number less its centre, followed
// by a flag for its gaps if training had any. Levels and counts follow, and are never expanded into columns.

#include <gdm/panel_store.hpp>
#include <gdm/predictor.hpp>

namespace gdm::plugins {

struct Design {
  struct Input {
    Kind kind = Kind::number;
    int first = 0;  // its first feature
    int size = 0;
    double centre = 0;
    double mean = 0;  // stands in for a missing number
    bool gaps = false;

    /// A category has a feature for unseen levels and one for empty cells before those of its levels.
    [[nodiscard]] int feature_of(std::int32_t code) const {
      return first + code - (kind == Kind::category ? unseen_code : 0);
    }
  };

  /// `inputs` need only their centres, means and gaps.
  Design(const std::vector<ColumnInfo>& columns, std::vector<Input> described);

  /// "intercept", "x", "missing(x)" "column=level", or "unseen(column)".
  [[nodiscard]] std::vector<std::string> names(const std::vector<ColumnInfo>& columns) const;

  std::vector<Input> inputs;
  int dense = 1;
  int features = 0;
  /// In training only: the dense features are replaced by their products with this matrix, stored by row, if any.
  std::vector<double> basis;
};

inline std::string missing_term(const ColumnInfo& number) { return "missing(" + number.name + ")"; }

/// The first weight is the output at the numbers' centres. This is the output where they are all 0.
double intercept_at_zero(const Design& design, const std::vector<double>& weights, int outputs, int output);

/// The features of one block's rows.
class DesignBlock {
 public:
  struct [[gnu::packed]] Entry {  // a quarter less memory is worth a twentieth of a pass
    std::int32_t feature;
    double value;
  };

  void load(const Design& design, const Block& block);
  /// out[k] = the sum over the features of weights[feature * outputs + k] times the feature.
  void multiply(const Design& design, const double* weights, int outputs, Panel out);

  /// Writes the features that have a place in `columns`, by feature, or else -1, as padded columns.
  void expand(const Design& design, std::span<const int> columns, Panel out);

  /// A row's sparse features, in increasing order.
  [[nodiscard]] std::span<const Entry> sparse(int row) const {
    return {entries_.data() + starts_[row], entries_.data() + starts_[row + 1]};
  }
  [[nodiscard]] Panel dense() { return dense_.panel(); }

  int rows = 0;

 private:
  void load_sparse(const Design& design, const Block& block);

  PanelStore dense_;
  PanelStore spare_;
  std::vector<Entry> entries_;
  std::vector<std::size_t> starts_;
};

/// A sparse feature's weights for all outputs are neighbours, so they are taken in groups that registers can hold.
template <class Work>
void for_output_groups(int first, int end, const Work& work) {
  for (; first + 16 <= end; first += 16) work.template operator()<16>(first);
  for (; first + 4 <= end; first += 4) work.template operator()<4>(first);
  for (; first < end; ++first) work.template operator()<1>(first);
}

}  // namespace gdm::plugins
