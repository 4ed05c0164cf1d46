#pragma once

#include <gdm/density.hpp>

namespace gdm::plugins {

/// The coordinates are the score, the first cut, and the logarithm of the gap before each later cut.
class OrdinalResponse : public CategoricalResponse {
 public:
  void differentiate(const Cells& cells, int rows, RowCoordinates at, const Derivatives& out) const override;
  void log_probabilities(int rows, RowCoordinates at, Panel out) const override;
};

}  // namespace gdm::plugins
