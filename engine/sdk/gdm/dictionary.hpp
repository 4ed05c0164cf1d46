#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace gdm {

/// Numbers distinct strings in the order of their first appearance. Open addressing over one buffer of bytes. A slot
/// holds its string's first eight bytes, so looking up a short one reads nothing else.
class Dictionary {
 public:
  static constexpr std::int32_t unknown = -1;

  /// A string, and its first eight bytes as a number.
  class Key {
   public:
    static constexpr std::size_t head_size = 8;

    explicit Key(std::string_view text) : text_(text) {
      for (std::size_t i = std::min(text.size(), head_size); i-- > 0;)
        head_ = head_ << 8 | static_cast<unsigned char>(text[i]);
    }

    /// Faster, for a text that is not empty and has `head_size` readable bytes from its start.
    static Key padded(std::string_view text) {
      return {text, load(text, 0) & (UINT64_MAX >> 8 * (head_size - std::min(text.size(), head_size)))};
    }

    [[nodiscard]] std::string_view text() const { return text_; }

   private:
    friend class Dictionary;
    static_assert(std::endian::native == std::endian::little);

    Key(std::string_view text, std::uint64_t head) : text_(text), head_(head) {}

    static std::uint64_t load(std::string_view text, std::size_t at) {
      std::uint64_t word = 0;
      std::memcpy(&word, &text[at], sizeof word);
      return word;
    }

    static std::uint64_t mix(std::uint64_t bits) {
      const auto product = static_cast<__uint128_t>(bits) * 0x9E3779B97F4A7C15;
      return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
    }

    [[nodiscard]] std::uint64_t hash() const {
      std::uint64_t bits = mix(head_);
      for (std::size_t at = head_size; at < text_.size(); at += head_size)
        bits = mix(bits ^ load(text_, std::min(at, text_.size() - head_size)));
      return bits ^ (bits >> 32);
    }

    std::string_view text_;
    std::uint64_t head_ = 0;
  };

  std::int32_t insert(std::string_view text) { return insert(Key(text)); }
  std::int32_t insert(const Key& key) {
    Slot& slot = slots_[place_of(key)];
    return slot.code != unknown ? slot.code : add(key, slot);
  }

  /// The key's code, or `unknown`.
  [[nodiscard]] std::int32_t find(const Key& key) const { return slots_[place_of(key)].code; }

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(starts_.size()) - 1; }
  std::string_view operator[](std::int32_t code) const {
    return {bytes_.data() + starts_[code], starts_[code + 1] - starts_[code]};
  }

 private:
  struct Slot {
    std::uint64_t head = 0;
    std::uint32_t length = 0;
    std::int32_t code = unknown;
  };

  static Slot slot_for(const Key& key, std::int32_t code) {
    return {.head = key.head_, .length = static_cast<std::uint32_t>(key.text_.size()), .code = code};
  }

  /// Where the key is, or where it would go.
  [[nodiscard]] std::size_t place_of(const Key& key) const {
    const Slot wanted = slot_for(key, unknown);
    for (std::size_t at = key.hash() & mask_;; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.code == unknown) return at;
      if (slot.head != wanted.head || slot.length != wanted.length) continue;
      if (key.text_.size() <= Key::head_size || (*this)[slot.code] == key.text_) return at;
    }
  }

  [[gnu::noinline]] std::int32_t add(Key key, Slot& slot) {
    slot = slot_for(key, size());
    bytes_ += key.text_;
    starts_.push_back(bytes_.size());
    if (2 * starts_.size() > slots_.size()) grow();
    return size() - 1;
  }

  /// Strings are placed again in order, so the early ones, which tend to be frequent, are found at the first probe.
  void grow() {
    constexpr std::size_t small = 1 << 14;
    slots_.assign((slots_.size() < small ? 4 : 2) * slots_.size(), {});
    mask_ = slots_.size() - 1;
    for (std::int32_t code = 0; code < size(); ++code) {
      const Key key((*this)[code]);
      slots_[place_of(key)] = slot_for(key, code);
    }
  }

  std::string bytes_;
  std::vector<std::size_t> starts_ = {0};
  std::vector<Slot> slots_ = std::vector<Slot>(8);
  std::size_t mask_ = slots_.size() - 1;
};

}  // namespace gdm
