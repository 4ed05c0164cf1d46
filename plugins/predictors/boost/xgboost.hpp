#pragma once

// XGBoost's C API. The library is opened at its first use, since that takes 2 ms which no other model should pay.

#include <dlfcn.h>
#include <xgboost/c_api.h>

#include <cstdlib>
#include <gdm/error.hpp>
#include <memory>

namespace gdm::plugins::xgboost {

/// OpenMP's idle threads spin for milliseconds by default, which starves the engine's, and makes a fit on a busy
/// machine twenty times slower. It takes another limit only from the environment, as it is loaded.
inline void* open_library() {
  constexpr const char* spins = "GOMP_SPINCOUNT";
  const bool is_chosen = std::getenv(spins) != nullptr || std::getenv("OMP_WAIT_POLICY") != nullptr;
  if (!is_chosen) setenv(spins, "1000", 0);
  void* const library = dlopen(GDM_XGBOOST_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  if (!is_chosen) unsetenv(spins);
  return library;
}

inline void* symbol(const char* name) {
  static void* const library = open_library();
  void* const address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address != nullptr) return address;
  throw ArgumentError({}, "XGBoost's library " GDM_XGBOOST_LIBRARY " cannot be loaded",
                      "install the Debian package libxgboost-dev and rebuild gdm");
}

/// The library's function of this name, with the type that its header declares.
#define XGBOOST(name) reinterpret_cast<decltype(&(name))>(::gdm::plugins::xgboost::symbol(#name))

inline void check(int status) {
  if (status == 0) return;
  const std::string message = XGBOOST(XGBGetLastError)();
  throw Error("XGBoost failed: " + message.substr(0, message.find('\n')));
}

/// Owns a matrix or a booster.
using Handle = std::unique_ptr<void, int (*)(void*)>;

}  // namespace gdm::plugins::xgboost
