#pragma once

// What a plugin throws does not say where it came from.

#include <gdm/density.hpp>

namespace gdm {

/// The message of the exception being handled, whatever its type.
std::string current_message();

/// Throws the exception being handled again, as an `Error` that names the plugin. An `ArgumentError`, a diagnostic and
/// a lack of memory say enough already, and pass unchanged.
[[noreturn]] void rethrow_naming(std::string_view plugin);

/// Runs `work`, which calls the plugin.
template <class Work>
decltype(auto) blaming(std::string_view plugin, const Work& work) {
  try {
    return work();
  } catch (...) {
    rethrow_naming(plugin);
  }
}

/// `inner`, a density of one number, with its plugin named in what it throws, and an error in place of a probability or
/// a draw that is NaN.
std::shared_ptr<const Distribution> blamed(std::string plugin, std::shared_ptr<const Distribution> inner);

}  // namespace gdm
