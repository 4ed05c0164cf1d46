#include "regions.hpp"

#include <numeric>

namespace gdm::plugins {
namespace {

using Point = std::vector<float>;

constexpr int sampled_rows = 2000;
constexpr int rounds = 10;

/// The nearest centre, and the squared distance to it.
std::pair<int, double> nearest(const std::vector<Point>& centres, const Point& point) {
  std::pair best(0, infinity);
  for (int k = 0; k < std::ssize(centres); ++k) {
    double squares = 0;
    for (std::size_t i = 0; i < point.size(); ++i)
      squares += std::isnan(point[i]) ? 0 : std::pow(point[i] - centres[k][i], 2);
    if (squares < best.second) best = {k, squares};
  }
  return best;
}

/// k-means++ (Arthur and Vassilvitskii 2007).
std::vector<Point> first_centres(const std::vector<Point>& points, Random& random) {
  std::vector<Point> centres;
  std::vector<double> sums(points.size(), 1);
  while (centres.size() < Generator::regions) {
    for (std::size_t i = 0; i < points.size() && !centres.empty(); ++i) sums[i] = nearest(centres, points[i]).second;
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    std::ranges::replace_if(
        centres.emplace_back(points[draw_index(sums, random)]), [](float x) { return std::isnan(x); }, 0.0F);
  }
  return centres;
}

void move_to_means(const std::vector<Point>& points, std::vector<Point>& centres) {
  std::vector<Point> means = centres;
  std::vector<Point> counts(centres.size(), Point(centres[0].size()));
  for (const Point& point : points) {
    const int k = nearest(centres, point).first;
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (!std::isnan(point[i])) means[k][i] += (point[i] - means[k][i]) / ++counts[k][i];
    }
  }
  centres = means;
}

}  // namespace

std::vector<int> find_regions(const RowSet<double>& rows, const Generator& generator, Random& random) {
  const auto point_of = [&](int row) {
    Point point(generator.sizes.back(), std::numeric_limits<float>::quiet_NaN());
    generator.encode(rows[row], point.data());
    return point;
  };
  std::vector<Point> points(sampled_rows);
  std::ranges::generate(points, [&] { return point_of(rows.draw(random)); });
  std::vector<Point> centres = first_centres(points, random);
  for (int round = 0; round < rounds; ++round) move_to_means(points, centres);
  std::vector<int> regions(rows.size());
  for (int row = 0; row < rows.size(); ++row) regions[row] = nearest(centres, point_of(row)).first;
  return regions;
}

}  // namespace gdm::plugins
