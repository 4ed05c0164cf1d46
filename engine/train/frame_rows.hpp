#pragma once

#include <gdm/moments.hpp>
#include <gdm/rows.hpp>

#include "model/frame.hpp"

namespace gdm {

/// Some of a frame's columns, as the rows of a plugin's preparing pass.
class FrameRows final : public Rows {
 public:
  /// Sets `counts` to false for the rows of a block that do not count.
  using Filter = std::function<void(std::int64_t block, std::span<bool> counts)>;

  FrameRows(const Frame& frame, std::vector<int> columns, Filter filter = {})
      : frame_(frame), columns_(std::move(columns)), filter_(std::move(filter)) {}

  [[nodiscard]] std::int64_t count() const override { return frame_.rows; }
  [[nodiscard]] std::unique_ptr<Accumulator> pass(const Factory& make, int every) const override;

 private:
  const Frame& frame_;
  std::vector<int> columns_;
  Filter filter_;
};

/// Of a number's cells that are present, with the rows' weights.
Moments moments_of(const Frame& frame, int variable);

}  // namespace gdm
