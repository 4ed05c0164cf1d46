#pragma once

#include <gdm/moments.hpp>
#include <gdm/rows.hpp>

/// A pass over the training rows, for the weighted mean and variance of the first input.
struct ColumnMoments final : gdm::Accumulator {
  void add(const gdm::Block& block, const gdm::Group& rows) override { moments.add(block.columns[0], rows); }
  void merge(Accumulator& later) override { moments.merge(static_cast<ColumnMoments&>(later).moments); }

  gdm::Moments moments;
};
