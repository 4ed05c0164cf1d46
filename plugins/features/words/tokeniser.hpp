#pragma once

#include <gdm/dictionary.hpp>
#include <span>

#include "unicode_words.hpp"

namespace gdm::plugins {

/// Cuts texts into terms: their words, and runs of up to `ngrams` words joined by spaces. It reuses its buffers, so one
/// thread uses it at a time.
class Tokeniser {
 public:
  explicit Tokeniser(std::size_t ngrams) : ngrams_(ngrams) {}

  /// Calls `visit` with the `Dictionary::Key` of each term. The key does not outlive the call.
  template <class Visit>
  void for_each_term(std::string_view text, Visit visit) {
    const std::span<const std::size_t> bounds = find_words(text);
    const char* bytes = lowered_.data();
    for (std::size_t n = 1; n <= std::min(ngrams_, bounds.size() / 2); ++n) {
      for (std::size_t start = 0, end = 2 * n - 1; end < bounds.size(); start += 2, end += 2)
        visit(Dictionary::Key::padded({bytes + bounds[start], bounds[end] - bounds[start]}));
    }
  }

 private:
  struct Runs {
    std::span<const std::size_t> bounds;
    bool ascii = true;
  };

  /// The start and the end of each word in `lowered_`. For n-grams, one space lies between neighbours.
  std::span<const std::size_t> find_words(std::string_view text);
  /// Copies `text` to `lowered_` with ASCII in lower case, and finds its runs of letters, digits and non-ASCII bytes.
  Runs scan(std::string_view text);

  std::size_t ngrams_;
  std::vector<char> lowered_;
  std::vector<std::size_t> bounds_;
  std::string spaced_;
  UnicodeWords unicode_;
};

}  // namespace gdm::plugins
