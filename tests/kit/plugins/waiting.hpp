#pragma once

#include <gdm/plugin.hpp>

namespace gdm::test {

/// The exponential density by its mean, with nothing optional.
struct Waiting {
  static constexpr auto support = positive;
  static constexpr Parameter parameters[] = {{"mean", positive}};

  template <class T>
  static T log_density(double x, T mean) {
    using std::log;
    return -log(mean) - x / mean;
  }
};

/// Laplace's density about 0.
struct Cornered {
  static constexpr auto support = real;
  static constexpr Parameter parameters[] = {{"scale", positive}};

  template <class X, class T>
  static T log_density(X x, T scale) {
    using std::abs, std::log;
    return -log(2.0 * scale) - abs(x) / scale;
  }
};

}  // namespace gdm::test
