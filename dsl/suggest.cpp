#include "dsl/suggest.hpp"

#include <fmt/format.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <numeric>

namespace gdm::dsl {
namespace {

constexpr int longest_compared = 64;

icu::UnicodeString folded(std::string_view text) {
  icu::UnicodeString result = icu::UnicodeString::fromUTF8(text).foldCase();
  result.truncate(longest_compared);
  return result;
}

/// Insertions, deletions, substitutions and swaps of neighbours (optimal string alignment).
int edit_distance(const icu::UnicodeString& a, const icu::UnicodeString& b) {
  std::vector<int> current(b.length() + 1);
  std::iota(current.begin(), current.end(), 0);
  std::vector<int> last = current;
  std::vector<int> before_last = current;
  for (int i = 1; i <= a.length(); ++i) {
    before_last.swap(last);
    last.swap(current);
    current[0] = i;
    for (int j = 1; j <= b.length(); ++j) {
      current[j] = std::min({last[j] + 1, current[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        current[j] = std::min(current[j], before_last[j - 2] + 1);
      }
    }
  }
  return current.back();
}

}  // namespace

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const icu::UnicodeString typed = folded(word);
  std::optional<std::string> best;
  int best_distance = (typed.length() + 1) / 3 + 1;
  for (const std::string& candidate : candidates) {
    const int distance = edit_distance(typed, folded(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates, std::string_view plural) {
  if (const auto close = nearest(word, candidates)) return fmt::format("did you mean '{}'?", *close);
  if (candidates.empty()) return fmt::format("there are no {}", plural);
  return fmt::format("the {} are {}", plural, list_names(candidates, 30));
}

std::string list_names(const std::vector<std::string>& names, std::size_t most) {
  if (names.size() <= most) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.data(), names.data() + most, ", "), names.size() - most);
}

}  // namespace gdm::dsl
