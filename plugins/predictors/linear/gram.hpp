#pragma once

#include "design.hpp"

namespace gdm::plugins {

/// The weighted sums of products X' diag(w) X: in full among the first `width` features, and for the rest only
/// the diagonal. `width` is all the features or only the dense ones.
class Gram {
 public:
  Gram(const Design& design, int width)
      : design_(&design),
        width_(width),
        lower_(static_cast<std::size_t>(width) * width),
        diagonal_(design.features - width) {}

  /// `weights` are padded with zeros. `scratch` has a column for each dense feature.
  void add(DesignBlock& block, const double* weights, Panel scratch);
  void merge(const Gram& later);

  [[nodiscard]] double operator()(std::ptrdiff_t a, std::ptrdiff_t b) const {
    if (a < b) std::swap(a, b);
    return a < width_ ? lower_[a * width_ + b] : a == b ? diagonal_[a - width_] : 0;
  }

 private:
  const Design* design_;
  std::ptrdiff_t width_;
  std::vector<double> lower_;
  std::vector<double> diagonal_;
};

}  // namespace gdm::plugins
