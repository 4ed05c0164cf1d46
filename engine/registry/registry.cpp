#include "registry/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <boost/dll/runtime_symbol_info.hpp>
#include <gdm/density.hpp>
#include <gdm/feature.hpp>
#include <gdm/link.hpp>
#include <gdm/optimiser.hpp>
#include <gdm/predictor.hpp>
#include <sstream>

#include "registry/blame.hpp"
#include "registry/library.hpp"

namespace gdm {
namespace {

namespace fs = std::filesystem;

PluginKind kind_of(const Plugin& plugin) {
  if (dynamic_cast<const Density*>(&plugin) != nullptr) return PluginKind::density;
  if (dynamic_cast<const Predictor*>(&plugin) != nullptr) return PluginKind::predictor;
  if (dynamic_cast<const Link*>(&plugin) != nullptr) return PluginKind::link;
  if (dynamic_cast<const Feature*>(&plugin) != nullptr) return PluginKind::feature;
  if (dynamic_cast<const Optimiser*>(&plugin) != nullptr) return PluginKind::method;
  throw Error("it is not a density, a predictor, a link, a feature or an optimiser");
}

/// Every fit asks every optimiser how well it suits, so one that cannot say would stop models that do not use it.
Description describe(const Plugin& plugin) {
  if (const auto* optimiser = dynamic_cast<const Optimiser*>(&plugin)) {
    for (const bool hidden : {false, true})
      (void)optimiser->suitability({.rows = 1, .parameters = 1, .largest_block = 1, .hidden = hidden});
  }
  return plugin.describe();
}

/// A library stands for itself.
std::set<fs::path> libraries_in(const fs::path& folder) {
  if (fs::is_regular_file(folder)) return {fs::canonical(folder)};
  std::error_code error;
  std::set<fs::path> libraries;
  for (const auto& file : fs::directory_iterator(folder, error)) {
    if (file.path().extension() != ".so") continue;
    std::error_code unresolved;
    const fs::path path = fs::canonical(file.path(), unresolved);
    libraries.insert(unresolved ? file.path() : path);
  }
  if (error) throw Error(fmt::format("cannot read the plugin folder '{}': {}", folder.string(), error.message()));
  return libraries;
}

auto key(const Registry::Entry& entry) {
  return std::pair<PluginKind, std::string_view>(entry.kind, entry.description.name);
}

}  // namespace

std::string_view singular(PluginKind kind) {
  return std::array{"density", "predictor", "link", "feature", "method"}[static_cast<int>(kind)];
}

std::string_view plural(PluginKind kind) {
  return std::array{"densities", "predictors", "links", "features", "methods"}[static_cast<int>(kind)];
}

Registry::Registry(const std::vector<fs::path>& folders) {
  // Found beside the engine's own library, so that an installation can be moved.
  load_folder(boost::dll::this_line_location().parent_path() / "gdm" / "plugins");
  const char* variable = std::getenv("GDM_PLUGIN_PATH");
  std::istringstream search_path(variable != nullptr ? variable : "");
  for (std::string folder; std::getline(search_path, folder, ':');) {
    if (fs::is_directory(folder)) load_folder(folder);
  }
  for (const fs::path& folder : folders) load_folder(folder);
  std::ranges::stable_sort(entries_, {}, key);
}

void Registry::load_folder(const fs::path& folder) {
  for (const fs::path& path : libraries_in(folder)) {
    try {
      if (loaded_.insert(path).second) load_library(path);
    } catch (...) {
      faults_.push_back(fmt::format("the plugin '{}' was not loaded: {}", path.string(), current_message()));
    }
  }
}

void Registry::load_library(const fs::path& path) {
  const Manifest* manifest = open_library(path);
  if (manifest == nullptr) throw Error("it has no GDM_PLUGIN(...)");
  for (const Plugin* const* each = manifest->plugins(); *each != nullptr; ++each) {
    const Plugin& plugin = **each;
    try {
      entries_.push_back(
          {.plugin = &plugin, .kind = kind_of(plugin), .description = describe(plugin), .library = path});
    } catch (...) {
      faults_.push_back(fmt::format("the plugin {} of '{}' was not loaded: {}",
                                    boost::core::demangle(typeid(plugin).name()), path.string(), current_message()));
    }
  }
}

const Registry::Entry* Registry::find(PluginKind kind, std::string_view name) const {
  const auto found = std::ranges::equal_range(entries_, std::pair(kind, name), {}, key);
  if (found.size() > 1) {
    throw Error(fmt::format("the {} '{}' is defined twice, in '{}' and in '{}'; remove or rename one", singular(kind),
                            name, found[0].library.string(), found[1].library.string()));
  }
  return found.empty() ? nullptr : &found.front();
}

std::vector<std::string> Registry::names(PluginKind kind) const {
  std::vector<std::string> result;
  for (const Entry& entry : entries_) {
    if (entry.kind == kind) result.push_back(entry.description.name);
  }
  return result;
}

}  // namespace gdm
