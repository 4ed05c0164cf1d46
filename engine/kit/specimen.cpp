#include "kit/specimen.hpp"

#include <fmt/format.h>

#include <numeric>

namespace gdm::kit {

using enum Specimen::Space;

namespace {

Specimen::Space space_of(const Named<Density>& density) {
  const auto* prior = density.as<Prior>();
  const Domain support = prior != nullptr && prior->point_domain() == simplex ? simplex : density->support();
  if (is_categorical(support)) return levels;
  if (support == positive || support == nonnegative) return positives;
  return support == count ? counts : support == simplex ? shares : support == unit ? fractions : numbers;
}

}  // namespace

Specimen Specimen::of(const Named<Density>& density) {
  const Space space = space_of(density);
  const int joint_width = space == Space::levels || space == shares || space == counts ? 3 : 2;
  return {.call = density.name() + "()",
          .space = space,
          .width = density->joint() ? joint_width : 1,
          .levels = density->support() == binary ? 2 : 3};
}

RowList Specimen::rows() const {
  RowList result(120, Row(width));
  for (int i = 0; i < std::ssize(result); ++i) {
    Random random(1, i);
    const double common = random.uniform();
    Row& row = result[i];
    for (int j = 0; j < width; ++j) {
      const double u = (common + 2 * std::pow(random.uniform(), 1 + (i + j) % 2)) / 3;
      const double z = (i % 9 == 0 ? 2 : 1) * (standard_normal(random) + 2 * common - 1) + i % 2;
      row[j] = space == numbers     ? z
               : space == positives ? std::exp(z / 3)
               : space == fractions ? from_coordinate(unit, z / 3)
               : space == shares    ? 0.3 + u
                                    : std::floor(u * levels);
    }
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& cell : row) cell /= space == shares ? total : 1;
  }
  return result;
}

Trial Specimen::trial(const RowList& rows) const {
  const std::string columns = !words.empty() ? words : width == 1 ? "x0" : fmt::format("x0..x{}", width - 1);
  Trial result{.model = fmt::format("{} | g ~ {}", columns, call), .header = "g,text", .lines = {}};
  for (int j = 0; j < width; ++j) result.header += fmt::format(",x{}", j);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::string text = "-";
    for (int j = 0; j < width && !words.empty(); ++j) {
      for (int k = 0; k < rows[i][j]; ++k) text += fmt::format(" word{}", j);
    }
    result.lines.push_back(fmt::format("{},{},{}", i % 2, text, fmt::join(rows[i], ",")));
  }
  return result;
}

Specimen::Grid Specimen::axis(double fineness) const {
  Grid result;
  const auto add = [&](double x, double measure) {
    result.rows.push_back({x});
    result.measures.push_back(measure);
  };
  const auto steps = static_cast<int>(200 * fineness);
  if (space == numbers || space == positives) {
    const double step = 6.0 / steps;
    for (int i = -steps; i <= steps; ++i) {
      const double t = i * step;
      space == numbers ? add(std::sinh(t), step * std::cosh(t)) : add(std::exp(2 * t), 2 * step * std::exp(2 * t));
    }
  } else if (space == shares || space == fractions) {
    for (int i = 0; i < steps; ++i) add((i + 0.5) / steps, 1.0 / steps);
  } else {
    for (int k = 0; k < (space == counts ? steps / 9 : levels); ++k) add(k, 1);
  }
  return result;
}

Specimen::Grid Specimen::grid(double fineness) const {
  const Grid line = axis(fineness);
  const std::size_t side = line.rows.size();
  const int free = space == shares ? width - 1 : width;
  const auto size = static_cast<std::size_t>(std::lround(std::pow(side, free)));
  Grid result{.rows = RowList(size), .measures = Numbers(size, 1)};
  for (std::size_t i = 0; i < size; ++i) {
    Row& row = result.rows[i];
    row.reserve(width);
    for (std::size_t rest = i; std::ssize(row) < free; rest /= side) {
      row.push_back(line.rows[rest % side][0]);
      result.measures[i] *= line.measures[rest % side];
    }
    if (space != shares) continue;
    row = {row[0], (1 - row[0]) * row[1], (1 - row[0]) * (1 - row[1])};
    result.measures[i] *= 1 - row[0];
  }
  return result;
}

}  // namespace gdm::kit
