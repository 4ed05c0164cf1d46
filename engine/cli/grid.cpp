#include "cli/grid.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gdm::cli {

std::string align(const Grid& grid, std::size_t left_columns) {
  constexpr std::size_t widest = 60;  // one long label must not widen every line
  std::vector<std::size_t> widths;
  for (const auto& row : grid) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) {
      // fmt pads by the width on a terminal, which leaves that width to be read off.
      widths[c] = std::max(widths[c], widest + row[c].size() - fmt::formatted_size("{:{}}", row[c], widest));
    }
  }
  std::string text;
  for (const auto& row : grid) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      text +=
          c < left_columns ? fmt::format("  {:<{}}", row[c], widths[c]) : fmt::format("  {:>{}}", row[c], widths[c]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace gdm::cli
