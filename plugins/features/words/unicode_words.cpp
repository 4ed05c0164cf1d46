#include "unicode_words.hpp"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <gdm/error.hpp>

namespace gdm::plugins {
namespace {

void require_success(UErrorCode status) {
  if (U_FAILURE(status)) throw Error(std::string("ICU cannot find the words of a text: ") + u_errorName(status));
}

/// The character at `at`, which moves past it. Negative for bytes that are not UTF-8.
UChar32 next_character(std::string_view text, std::size_t& at) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  UChar32 character = 0;
  U8_NEXT(bytes, at, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro
  return character;
}

/// A combining mark continues a word, but starts none.
bool is_in_word(UChar32 character, bool continues) {
  const std::uint32_t categories = U_GC_L_MASK | U_GC_N_MASK | (continues ? U_GC_M_MASK : 0);
  return character >= 0 && (U_GET_GC_MASK(character) & categories) != 0;
}

/// Scripts are written without spaces where Unicode lets a line break between two letters.
bool is_unspaced(UChar32 character) {
  constexpr UChar32 first_thai = 0x0E00;
  if (character < first_thai) return false;
  const std::int32_t rule = u_getIntPropertyValue(character, UCHAR_LINE_BREAK);
  return rule == U_LB_IDEOGRAPHIC || rule == U_LB_COMPLEX_CONTEXT || rule == U_LB_CONDITIONAL_JAPANESE_STARTER;
}

}  // namespace

void UnicodeWords::append(std::string_view text, std::string& words) {
  std::size_t start = 0;
  bool unspaced = false;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t here = at;
    const UChar32 character = next_character(text, at);
    if (is_in_word(character, here > start)) {
      unspaced = unspaced || is_unspaced(character);
      continue;
    }
    append_run(text.substr(start, here - start), unspaced, words);
    start = at;
    unspaced = false;
  }
  append_run(text.substr(start), unspaced, words);
}

void UnicodeWords::append_run(std::string_view run, bool unspaced, std::string& words) {
  if (run.empty()) return;
  if (std::ranges::all_of(run, [](unsigned char byte) { return byte < 0x80; })) {
    words.append(run) += ' ';
    return;
  }
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* composer = icu::Normalizer2::getNFCInstance(status);
  require_success(status);
  icu::UnicodeString lower = icu::UnicodeString::fromUTF8({run.data(), static_cast<std::int32_t>(run.size())});
  const icu::UnicodeString composed = composer->normalize(lower.toLower(icu::Locale::getRoot()), status);
  require_success(status);
  if (unspaced) {
    append_broken(composed, words);
  } else {
    composed.toUTF8String(words) += ' ';
  }
}

void UnicodeWords::append_broken(const icu::UnicodeString& run, std::string& words) {
  if (!breaker_) {
    UErrorCode status = U_ZERO_ERROR;
    breaker_.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
    require_success(status);
  }
  breaker_->setText(run);
  std::int32_t start = breaker_->first();
  for (std::int32_t end = breaker_->next(); end != icu::BreakIterator::DONE; start = end, end = breaker_->next())
    run.tempSubStringBetween(start, end).toUTF8String(words) += ' ';
}

}  // namespace gdm::plugins
