#pragma once

// How a rule spells what it yields: a word in single quotes, or a class of unknown words in angle brackets.

#include <algorithm>
#include <string>
#include <string_view>

namespace gdm::plugins {

constexpr std::string_view any_unknown = "<unknown>";

// Two quotes alone are a tag of the Penn Treebank.
inline bool is_word(std::string_view token) {
  return token.size() > 2 && token.front() == '\'' && token.back() == '\'';
}
inline bool is_terminal(std::string_view token) {
  return is_word(token) || (token.size() > 2 && token.front() == '<' && token.back() == '>');
}

inline std::string in_quotes(std::string_view word) { return '\'' + std::string(word) + '\''; }
inline std::string_view without_quotes(std::string_view token) { return token.substr(1, token.size() - 2); }

/// What the spelling of an unknown word says about it: that it has a digit, or a capital first, or else how it ends.
inline std::string class_of(std::string_view word) {
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  if (word.find_first_of("0123456789") != std::string_view::npos) return "<unknown:digit>";
  if (word.front() >= 'A' && word.front() <= 'Z') return "<unknown:capital>";
  if (word.size() < 4 || !std::all_of(word.end() - 2, word.end(), is_small)) return std::string(any_unknown);
  return "<unknown:-" + std::string(word.substr(word.size() - 2)) + ">";
}

}  // namespace gdm::plugins
