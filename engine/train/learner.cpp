#include "train/learner.hpp"

#include <numeric>

#include "train/frame_rows.hpp"

namespace gdm {

std::vector<std::size_t> diagonal_places(const std::vector<int>& sides) {
  std::vector<std::size_t> places;
  std::size_t start = 0;
  for (const std::size_t side : sides) {
    for (std::size_t i = 0; i < side; ++i) places.push_back(start + i * side + i);
    start += side * side;
  }
  return places;
}

std::size_t curvature_size(const std::vector<int>& sides) {
  return std::transform_reduce(sides.begin(), sides.end(), std::size_t{0}, std::plus(),
                               [](std::size_t side) { return side * side; });
}

std::vector<double> column_scales(const Frame& frame, const Factor& factor) {
  std::vector<double> scales;
  for (const int child : factor.children) {
    const bool has_units = frame.columns[child]->info.kind == Kind::number && factor.density()->support() == real;
    const double sd = has_units ? std::sqrt(moments_of(frame, child).variance()) : 1;
    scales.push_back(contains(positive, sd) ? sd : 1);
  }
  return scales;
}

}  // namespace gdm
