#pragma once

#include <string>
#include <vector>

namespace gdm::cli {

using Grid = std::vector<std::vector<std::string>>;

/// Lines of aligned cells, each indented by two spaces. The first `left_columns` are flush left, the rest flush right.
std::string align(const Grid& grid, std::size_t left_columns = 1);

}  // namespace gdm::cli
