#pragma once

#include <unicode/brkiter.h>
#include <unicode/unistr.h>

#include <memory>
#include <string>
#include <string_view>

namespace gdm::plugins {

/// Finds words in text of any script. One thread uses it at a time.
class UnicodeWords {
 public:
  /// Appends each word of `text` and a space to `words`, in lower case and in composed form (NFC). The ASCII letters of
  /// `text` are in lower case already.
  void append(std::string_view text, std::string& words);

 private:
  void append_run(std::string_view run, bool unspaced, std::string& words);
  void append_broken(const icu::UnicodeString& run, std::string& words);

  std::unique_ptr<icu::BreakIterator> breaker_;  // made when first needed, since it loads dictionaries
};

}  // namespace gdm::plugins
