#pragma once

#include <algorithm>
#include <gdm/block.hpp>
#include <vector>

namespace gdm {

/// The rows that the kernels of <gdm/kernels.hpp> read and write for a block of `rows`.
constexpr int padded(int rows) { return (rows + 31) / 32 * 32; }

/// Memory for a panel, aligned to the cache's lines.
class PanelStore {
 public:
  explicit PanelStore(std::ptrdiff_t columns = 0) { reserve(columns); }

  /// A panel of at least `columns`. Memory that is new holds zeros.
  Panel reserve(std::ptrdiff_t columns) {
    lines_.resize(std::max<std::size_t>(lines_.size(), columns * block_stride / 8));
    return panel();
  }
  Panel panel() { return {.data = reinterpret_cast<double*>(lines_.data())}; }

 private:
  struct alignas(64) Line {
    double cells[8];
  };
  std::vector<Line> lines_;
};

}  // namespace gdm
