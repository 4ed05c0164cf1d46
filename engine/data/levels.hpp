#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gdm {

/// Sorts by code point, or as numbers if all are numbers.
void sort_levels(std::vector<std::string>& levels);

/// For each of `found`, its position in `known`: the same text or, failing that, the only level that differs by no more
/// than letter case, composed accents or the spelling of a number. Otherwise `unseen_code`.
std::vector<std::int32_t> match_levels(const std::vector<std::string>& found, const std::vector<std::string>& known);

}  // namespace gdm
