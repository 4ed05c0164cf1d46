#pragma once

#include <functional>
#include <gdm/density.hpp>

namespace gdm::plugins {

/// A log-density less the normal's at its peak, and its first two derivatives by the squared distance from the centre.
struct Falloff {
  double value = 0;
  double first = 0;
  double second = 0;
};

/// `Prior::log_prior` for a density that falls off with the Mahalanobis distance. Its first two parameters are the
/// centre and the matrix. `falloff` is called once for each point, with its squared distance.
double elliptical_prior(const Values& parameters, std::span<const double> x, std::size_t size, Prior::Slopes out,
                        const std::function<Falloff(double)>& falloff);

}  // namespace gdm::plugins
