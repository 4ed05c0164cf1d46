#include "data/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace gdm {

Arena::~Arena() {
  for (const auto slab : slabs_) munmap(slab.data(), slab.size());
}

void Arena::adopt(std::span<std::string_view> texts) {
  std::size_t size = 0;
  for (const std::string_view text : texts) size += text.size();
  char* next = allocate<char>(size);
  for (std::string_view& text : texts) {
    const char* copy = next;
    next = std::ranges::copy(text, next).out;
    text = {copy, text.size()};
  }
}

std::byte* Arena::allocate_bytes(std::size_t size) {
  constexpr std::size_t first_slab = 1 << 20;
  constexpr std::size_t later_slab = 64 << 20;
  size = (size + 63) / 64 * 64;
  const std::scoped_lock lock(mutex_);
  if (size > free_.size()) {
    const std::size_t bytes = std::max(size, slabs_.empty() ? first_slab : later_slab);
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    if (bytes > first_slab) madvise(memory, bytes, MADV_HUGEPAGE);
    free_ = slabs_.emplace_back(static_cast<std::byte*>(memory), bytes);
  }
  std::byte* result = free_.data();
  free_ = free_.subspan(size);
  return result;
}

}  // namespace gdm
