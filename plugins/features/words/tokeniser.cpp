#include "tokeniser.hpp"

#include <array>

namespace gdm::plugins {
namespace {

using Bytes = signed char __attribute__((vector_size(16)));
using Halves = std::array<std::uint64_t, 2>;

/// The bytes that are scanned at once: one for each bit of a mask.
constexpr std::size_t stretch = 64;
constexpr std::uint64_t top_bits = 0x8080808080808080;

/// The top bit of each byte, side by side.
std::uint64_t mask_of(Bytes bytes) {
  const auto gather = [](std::uint64_t half) { return ((half & top_bits) * 0x0002040810204081) >> 56; };
  const auto halves = std::bit_cast<Halves>(bytes);
  return gather(halves[0]) | gather(halves[1]) << 8;
}

/// Puts a stretch's ASCII letters in lower case, and marks its letters, digits and non-ASCII bytes.
std::uint64_t lower_and_mark(char* text, Bytes& all_bits) {
  std::uint64_t marks = 0;
  for (std::size_t at = 0; at < stretch; at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, text + at, sizeof bytes);
    bytes |= (bytes >= 'A') & (bytes <= 'Z') & ('a' - 'A');
    std::memcpy(text + at, &bytes, sizeof bytes);
    marks |= mask_of(((bytes >= 'a') & (bytes <= 'z')) | ((bytes >= '0') & (bytes <= '9')) | bytes) << at;
    all_bits |= bytes;
  }
  return marks;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

}  // namespace

Tokeniser::Runs Tokeniser::scan(std::string_view text) {
  // The zeros after the text end its last word, and make wide loads safe.
  if (lowered_.size() < text.size() + stretch) lowered_.resize(2 * text.size() + stretch);
  std::ranges::copy(text, lowered_.data());
  std::memset(lowered_.data() + text.size(), 0, stretch);

  Bytes all_bits = {};
  std::uint64_t open = 0;
  std::size_t count = 0;
  for (std::size_t at = 0; at <= text.size(); at += stretch) {
    if (bounds_.size() < count + stretch) bounds_.resize(2 * count + stretch);
    const std::uint64_t marks = lower_and_mark(lowered_.data() + at, all_bits);
    std::uint64_t changes = marks ^ (marks << 1 | open);
    open = marks >> (stretch - 1);
    std::size_t* next = bounds_.data() + count;
    count += std::popcount(changes);
    // Writing past the last bound costs less than a branch that depends on the number of words.
    for (int batch = 32; changes != 0; batch = 8) {
      for (int i = 0; i < batch; ++i, changes &= changes - 1) *next++ = at + std::countr_zero(changes);
    }
  }
  return {.bounds = {bounds_.data(), count}, .ascii = mask_of(all_bits) == 0};
}

std::span<const std::size_t> Tokeniser::find_words(std::string_view text) {
  const Runs runs = scan(text);
  if (runs.ascii && ngrams_ == 1) return runs.bounds;
  spaced_.clear();
  for (std::size_t i = 0; i < runs.bounds.size(); i += 2) {
    const std::string_view run(lowered_.data() + runs.bounds[i], runs.bounds[i + 1] - runs.bounds[i]);
    if (runs.ascii || is_ascii(run)) {
      spaced_.append(run) += ' ';
    } else {
      unicode_.append(run, spaced_);
    }
  }
  return scan(spaced_).bounds;
}

}  // namespace gdm::plugins
