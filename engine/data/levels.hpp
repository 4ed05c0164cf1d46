#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gdm {

/// Sorts by code point, or as numbers if all are numbers.
void sort_levels(std::vector<std::string>& levels);

/// For each of `found`, its position in `known`: the same text or, failing that, the only level that differs by no more
/// than letter case, composed accents or the spelling of a number. Otherwise `unseen_code`.
std::vector<std::int32_t> match_levels(const std::vector<std::string>& found, const std::vector<std::string>& known);

/// Two levels that differ by no more than that or a final period, if there are any.
std::optional<std::pair<std::string, std::string>> find_lookalikes(const std::vector<std::string>& levels);

/// Whether there are many levels and each is a number with the same text around it, as in "$12" or "12 kg".
bool are_numbers_with_a_unit(const std::vector<std::string>& levels);

}  // namespace gdm
