#pragma once

#include <gdm/error.hpp>

namespace gdm::plugins {

inline ArgumentError built_without(const std::string& library, const std::string& package, const std::string& option) {
  return {{},
          "this predictor needs " + library + ", and gdm was built without it",
          "install the Debian package " + package + " and rebuild gdm, with CMake's option " + option + " on"};
}

}  // namespace gdm::plugins
