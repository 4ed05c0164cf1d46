#pragma once

#include <filesystem>
#include <gdm/description.hpp>
#include <set>
#include <string>
#include <vector>

namespace gdm {

/// A name is unique within its kind: `laplace` can be both a density and a method.
enum class PluginKind : std::uint8_t { density, predictor, link, feature, method };

std::string_view singular(PluginKind kind);
std::string_view plural(PluginKind kind);

/// The plugins of the libraries in some folders. Libraries are never unloaded, so a plugin outlives its registry.
class Registry {
 public:
  struct Entry {
    const Plugin* plugin = nullptr;
    PluginKind kind = PluginKind::density;
    Description description;
    std::filesystem::path library;
  };

  /// Loads gdm's own plugins, those in the folders of GDM_PLUGIN_PATH, and those in `folders`, of which
  /// each may also be one library.
  explicit Registry(const std::vector<std::filesystem::path>& folders = {});

  /// Null if there is none. Throws `Error` if two libraries define the name.
  [[nodiscard]] const Entry* find(PluginKind kind, std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names(PluginKind kind) const;
  /// By kind, then by name.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// Why libraries could not be loaded. They stop only the models that need them.
  [[nodiscard]] const std::vector<std::string>& faults() const { return faults_; }

 private:
  void load_folder(const std::filesystem::path& folder);
  void load_library(const std::filesystem::path& path);

  std::vector<Entry> entries_;
  std::vector<std::string> faults_;
  std::set<std::filesystem::path> loaded_;
};

/// A plugin that is known to be of the interface `T`, with what it says about itself.
template <class T>
struct Named {
  const T* plugin = nullptr;
  Description description;

  Named() = default;
  explicit Named(const Registry::Entry& entry)
      : plugin(dynamic_cast<const T*>(entry.plugin)), description(entry.description) {}

  const T* operator->() const { return plugin; }
  [[nodiscard]] const std::string& name() const { return description.name; }
  /// Null if the plugin lacks the ability.
  template <class Ability>
  [[nodiscard]] const Ability* as() const {
    return dynamic_cast<const Ability*>(plugin);
  }
};

}  // namespace gdm
