#include "registry/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <gdm/density.hpp>
#include <gdm/feature.hpp>
#include <gdm/link.hpp>
#include <gdm/manifest.hpp>
#include <gdm/optimiser.hpp>
#include <gdm/predictor.hpp>
#include <sstream>

namespace gdm {
namespace {

namespace fs = std::filesystem;

PluginKind kind_of(const Plugin& plugin) {
  if (dynamic_cast<const Density*>(&plugin) != nullptr) return PluginKind::density;
  if (dynamic_cast<const Predictor*>(&plugin) != nullptr) return PluginKind::predictor;
  if (dynamic_cast<const Link*>(&plugin) != nullptr) return PluginKind::link;
  if (dynamic_cast<const Feature*>(&plugin) != nullptr) return PluginKind::feature;
  if (dynamic_cast<const Optimiser*>(&plugin) != nullptr) return PluginKind::method;
  throw Error("it exports something that is not a density, a predictor, a link, a feature or an optimiser");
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
  std::error_code error;
  std::set<fs::path> libraries;
  for (const auto& file : fs::directory_iterator(folder, error)) {
    if (file.path().extension() == ".so") libraries.insert(fs::weakly_canonical(file.path()));
  }
  if (error) throw Error(fmt::format("cannot read the plugin folder '{}': {}", folder.string(), error.message()));
  for (const fs::path& path : libraries) {
    try {
      if (loaded_.insert(path).second) load_library(path);
    } catch (const std::exception& fault) {
      faults_.push_back(fmt::format("the plugin '{}' was not loaded: {}", path.string(), fault.what()));
    }
  }
}

void Registry::load_library(const fs::path& path) {
  using namespace boost::dll;
  const shared_library library(
      path, load_mode::rtld_now | load_mode::rtld_local | static_cast<load_mode::type>(RTLD_NODELETE));
  if (!library.has(manifest_symbol)) throw Error("it has no GDM_PLUGIN(...)");
  const auto& manifest = library.get<const Manifest>(manifest_symbol);
  if (manifest.sdk_version != sdk_version) {
    throw Error(fmt::format("it was built with version {} of the SDK, and this is version {}; rebuild it",
                            manifest.sdk_version, sdk_version));
  }
  if (std::string_view(manifest.cxx_abi) != cxx_abi) {
    throw Error(fmt::format("it was built with {}, and gdm with {}; rebuild it", manifest.cxx_abi, cxx_abi));
  }
  for (const Plugin* const* plugin = manifest.plugins(); *plugin != nullptr; ++plugin) {
    entries_.push_back(
        {.plugin = *plugin, .kind = kind_of(**plugin), .description = (*plugin)->describe(), .library = path});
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
