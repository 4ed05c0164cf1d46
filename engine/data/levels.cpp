#include "data/levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <gdm/block.hpp>
#include <unordered_map>

#include "data/numbers.hpp"
#include "data/text.hpp"

namespace gdm {
namespace {

constexpr std::size_t most_levels = 2000;  // among more, such as words, some are bound to look alike

std::string loose_key(const std::string& level) {
  const auto number = plain_number(level);
  // Long identifiers that differ in their last digits would round to one double.
  return number && std::abs(*number) < 1e15 ? fmt::format("{}", *number + 0.0) : fold(level);
}

}  // namespace

void sort_levels(std::vector<std::string>& levels) {
  std::ranges::sort(levels);
  std::vector<std::pair<double, std::string>> numbered;
  for (const std::string& level : levels) {
    const auto number = plain_number(level);
    if (!number) return;
    numbered.emplace_back(*number, level);
  }
  std::ranges::sort(numbered);
  std::ranges::transform(numbered, levels.begin(), [](auto& level) { return std::move(level.second); });
}

std::vector<std::int32_t> match_levels(const std::vector<std::string>& found, const std::vector<std::string>& known) {
  std::unordered_map<std::string_view, std::int32_t> exact(known.size());
  for (std::int32_t code = 0; code < std::ssize(known); ++code) exact.emplace(known[code], code);
  std::unordered_map<std::string, std::int32_t> loose;
  std::vector<std::int32_t> codes;
  for (const std::string& level : found) {
    if (const auto same = exact.find(level); same != exact.end()) {
      codes.push_back(same->second);
      continue;
    }
    if (loose.empty()) {
      for (std::int32_t code = 0; code < std::ssize(known); ++code) {
        const auto [entry, first] = loose.emplace(loose_key(known[code]), code);
        if (!first) entry->second = unseen_code;
      }
    }
    const auto similar = loose.find(loose_key(level));
    // A vocabulary that holds both "May" and "may" tells its words apart by their spelling.
    const bool spelling_counts = known.size() > most_levels && loose.size() < known.size();
    codes.push_back(similar == loose.end() || spelling_counts ? unseen_code : similar->second);
  }
  return codes;
}

std::optional<std::pair<std::string, std::string>> find_lookalikes(const std::vector<std::string>& levels) {
  std::unordered_map<std::string, const std::string*> first;
  for (std::size_t i = 0; i < levels.size() && levels.size() <= most_levels; ++i) {
    const std::string& level = levels[i];
    const auto [entry, is_new] =
        first.emplace(loose_key(level.substr(0, level.size() - (level.ends_with('.') ? 1 : 0))), &level);
    if (!is_new) return std::pair(*entry->second, level);
  }
  return std::nullopt;
}

bool are_numbers_with_a_unit(const std::vector<std::string>& levels) {
  const auto unit = [](std::string level) {
    const std::size_t first = level.find_first_of("0123456789");
    return first == std::string::npos ? "" : level.erase(first, level.find_first_not_of("0123456789.,", first) - first);
  };
  return levels.size() >= 10 && !unit(levels[0]).empty() &&
         std::ranges::all_of(levels,
                             [&, common = unit(levels[0])](const std::string& level) { return unit(level) == common; });
}

}  // namespace gdm
