#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

namespace gdm {

/// The memory of a table: zeroed, aligned to cache lines, freed all at once, and in huge pages when it is large,
/// since filling small pages spends more time in faults than in writing.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// Safe on any thread.
  template <class T>
  T* allocate(std::size_t size) {
    return reinterpret_cast<T*>(allocate_bytes(size * sizeof(T)));
  }

  /// Copies the texts into the arena, and points them at their copies.
  void adopt(std::span<std::string_view> texts);

 private:
  std::byte* allocate_bytes(std::size_t size);

  std::mutex mutex_;
  std::vector<std::span<std::byte>> slabs_;
  std::span<std::byte> free_;
};

}  // namespace gdm
