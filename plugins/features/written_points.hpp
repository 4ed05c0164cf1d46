#pragma once

#include <gdm/description.hpp>

namespace gdm::plugins {

/// The different numbers of the list option `name`, which must be written and in order.
inline std::vector<double> written_points(const Options& options, const std::string& name) {
  const std::vector<Constant>& items = options.find(name)->items;
  std::vector<double> points;
  for (const Constant& item : items) points.push_back(item.number);
  const auto is_number = [](const Constant& item) {
    return item.type == Constant::Type::number && std::isfinite(item.number);
  };
  if (points.empty() || !std::ranges::all_of(items, is_number) || !std::ranges::is_sorted(points))
    throw ArgumentError(name, "'" + name + "' must list numbers in increasing order",
                        "write " + name + " = [18, 40, 65]");
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

}  // namespace gdm::plugins
