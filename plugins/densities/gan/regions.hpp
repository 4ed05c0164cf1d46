#pragma once

#include "generator.hpp"
#include "networks/kept_rows.hpp"

namespace gdm::plugins {

/// Each row's region: its cluster under k-means over the generator's outputs, by the cells that it has.
std::vector<int> find_regions(const RowSet<double>& rows, const Generator& generator, Random& random);

}  // namespace gdm::plugins
