#pragma once

// The one symbol that a plugin library exports.

#include <gdm/description.hpp>

namespace gdm {

/// Changes whenever an interface of the SDK changes its layout. Plugins must then be rebuilt.
constexpr int sdk_version = 2;

/// Standard types cross the boundary, so both sides must lay them out alike.
#if defined(_LIBCPP_VERSION)
constexpr const char* cxx_abi = "libc++";
#elif defined(_GLIBCXX_DEBUG)
constexpr const char* cxx_abi = "libstdc++ in debug mode";
#elif _GLIBCXX_USE_CXX11_ABI
constexpr const char* cxx_abi = "libstdc++";
#else
constexpr const char* cxx_abi = "libstdc++ with its old ABI";
#endif

/// The first two members never change, so that any version of the engine can read them.
struct Manifest {
  int sdk_version;
  const char* cxx_abi;
  /// The library's plugins, then a null. They live as long as the process.
  const Plugin* const* (*plugins)();
};

constexpr const char* manifest_symbol = "gdm_manifest";

}  // namespace gdm
