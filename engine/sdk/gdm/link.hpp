#pragma once

#include <gdm/description.hpp>

namespace gdm {

/// Carries a predictor's output into a parameter's domain. It yields the parameter's coordinate (see
/// <gdm/domain.hpp>), so the canonical link of a domain is the identity there, and only has to state its range.
class GDM_VISIBLE Link : public Plugin {
 public:
  [[nodiscard]] virtual Domain range() const = 0;
};

/// Any other link of a scalar parameter.
class GDM_VISIBLE CurvedLink : public Link {
 public:
  /// Replaces each output by the coordinate, and writes the first and second derivatives of that map.
  virtual void apply(int rows, double* output, double* first, double* second) const = 0;
};

}  // namespace gdm
