#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gdm::dsl {

/// The candidate that `word` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates);

/// "did you mean 'x'?" where a candidate is close; otherwise "the `plural` are a, b, c".
std::string suggest(std::string_view word, const std::vector<std::string>& candidates, std::string_view plural);

/// "a, b, c", cut short after `most` names with a count of the rest.
std::string list_names(const std::vector<std::string>& names, std::size_t most = 12);

}  // namespace gdm::dsl
