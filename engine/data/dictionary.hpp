#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gdm {

/// Numbers distinct strings in the order of their first appearance. Open addressing over one buffer of bytes, since
/// the reader looks up every cell of a category.
class Dictionary {
 public:
  std::int32_t insert(std::string_view text) {
    std::int32_t& slot = slot_of(text);
    if (slot >= 0) return slot;
    slot = size();
    bytes_ += text;
    starts_.push_back(bytes_.size());
    if (2 * starts_.size() > slots_.size()) grow();
    return size() - 1;
  }

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(starts_.size()) - 1; }
  std::string_view operator[](std::int32_t code) const {
    return {bytes_.data() + starts_[code], starts_[code + 1] - starts_[code]};
  }

 private:
  std::int32_t& slot_of(std::string_view text) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = std::hash<std::string_view>()(text) & mask;
    while (slots_[at] >= 0 && (*this)[slots_[at]] != text) at = (at + 1) & mask;
    return slots_[at];
  }

  void grow() {
    slots_.assign(4 * slots_.size(), -1);
    for (std::int32_t code = 0; code < size(); ++code) slot_of((*this)[code]) = code;
  }

  std::string bytes_;
  std::vector<std::size_t> starts_ = {0};
  std::vector<std::int32_t> slots_ = std::vector<std::int32_t>(16, -1);
};

}  // namespace gdm
