#pragma once

// All that a plugin includes. `GDM_PLUGIN(A, B, ...)` exports each of its arguments, which is either a class derived
// from one of the interfaces or, for a density of one number, a plain struct: see docs/plugins.md.

#include <gdm/feature.hpp>
#include <gdm/link.hpp>
#include <gdm/manifest.hpp>
#include <gdm/optimiser.hpp>
#include <gdm/predictor.hpp>
#include <gdm/scalar/density.hpp>
#include <type_traits>

namespace gdm {

template <class T>
const Plugin* plugin_for() {
  if constexpr (std::is_base_of_v<Plugin, T>) {
    static const T plugin;
    return &plugin;
  } else {
    return plugin_for<scalar::ScalarDensity<T>>();
  }
}

template <class... Types>
const Plugin* const* plugins_for() {
  static const std::array<const Plugin*, sizeof...(Types) + 1> plugins = {plugin_for<Types>()..., nullptr};
  return plugins.data();
}

}  // namespace gdm

#define GDM_PLUGIN(...)                                                                      \
  extern "C" GDM_VISIBLE const gdm::Manifest gdm_manifest = {gdm::sdk_version, gdm::cxx_abi, \
                                                             gdm::plugins_for<__VA_ARGS__>};
