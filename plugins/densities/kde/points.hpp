#pragma once

// The points of a kernel density, and how they are laid out as numbers: for each level, how many it has, and then
// each one's place and weight.

#include <gdm/description.hpp>
#include <gdm/moments.hpp>

namespace gdm::plugins {

struct Point {
  double x = 0;
  double weight = 0;
};
using Points = std::vector<Point>;

/// Sorts the points and joins equal ones.
inline void tidy(Points& points) {
  std::ranges::sort(points, {}, [](const Point& point) { return std::pair(point.x, point.weight); });
  std::size_t kept = 0;
  for (const Point point : points) {
    if (kept > 0 && points[kept - 1].x == point.x) {
      points[kept - 1].weight += point.weight;
    } else {
      points[kept++] = point;
    }
  }
  points.resize(kept);
}

inline Moments moments_of(const Points& points) {
  Moments moments;
  for (const Point& point : points) moments.merge({point.weight, point.x, 0});
  return moments;
}

inline void append_points(const Points& points, std::vector<double>& numbers) {
  numbers.push_back(static_cast<double>(points.size()));
  for (const Point& point : points) numbers.insert(numbers.end(), {point.x, point.weight});
}

[[noreturn]] inline void refuse_points() {
  throw ArgumentError({}, "the points of 'kde' are damaged", "fit the model again");
}

/// Throws `ArgumentError` unless `numbers` holds tidy points for exactly `levels` levels.
inline std::vector<Points> read_points(std::span<const double> numbers, std::size_t levels) {
  std::vector<Points> by_level(levels);
  for (Points& points : by_level) {
    if (numbers.empty() || !contains(count, numbers[0]) || 2 * numbers[0] >= static_cast<double>(numbers.size()))
      refuse_points();
    const std::size_t end = 1 + 2 * static_cast<std::size_t>(numbers[0]);
    for (std::size_t i = 1; i < end; i += 2) {
      const bool in_order = points.empty() || numbers[i] > points.back().x;
      if (!in_order || !contains(real, numbers[i]) || !contains(positive, numbers[i + 1])) refuse_points();
      points.push_back({.x = numbers[i], .weight = numbers[i + 1]});
    }
    numbers = numbers.subspan(end);
  }
  if (!numbers.empty()) refuse_points();
  return by_level;
}

}  // namespace gdm::plugins
