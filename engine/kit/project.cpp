#include "kit/project.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "data/output.hpp"

namespace gdm::kit {
namespace {

struct TemplateFile {
  const char* name;
  const char* text;
};

constexpr TemplateFile template_files[] = {
#include "template_files.inc"
};

void check_name(const std::string& name, const Registry& registry) {
  constexpr std::size_t longest = 64;
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_allowed = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  if (name.empty() || name.size() > longest || !is_letter(name[0]) || !std::ranges::all_of(name, is_allowed)) {
    throw Error(fmt::format(
        "'{}' cannot name a plugin; use up to {} ASCII letters, digits and _, starting with a letter", name, longest));
  }
  const std::set<std::string_view> of_language = {"and", "in", "not", "or", "others", "shared", "tune"};
  const std::set<std::string_view> of_cmake = {"all",     "clean", "depend",     "edit_cache",    "help",
                                               "install", "test",  "preinstall", "rebuild_cache", "package"};
  if (of_language.contains(name) || of_cmake.contains(name)) {
    throw Error(fmt::format("'{}' is reserved by {}; choose another name", name,
                            of_cmake.contains(name) ? "CMake" : "the model language"));
  }
  if (const Registry::Entry* taken = registry.find(PluginKind::density, name))
    throw Error(fmt::format("the density '{}' exists, in '{}'; choose another name", name, taken->library.string()));
}

}  // namespace

std::string write_project(const std::string& name, const std::filesystem::path& parent, const Registry& registry) {
  check_name(name, registry);
  const std::filesystem::path folder = (parent / name).lexically_normal();
  if (std::error_code error; !std::filesystem::create_directory(folder, error)) {
    throw Error(!error || error == std::errc::file_exists
                    ? fmt::format("'{}' exists already; choose another name, or move it away", folder.string())
                    : fmt::format("cannot make the folder '{}': {}", folder.string(), error.message()));
  }
  const auto filled = [&](const std::string& text) { return boost::replace_all_copy(text, "%name%", name); };
  try {
    for (const TemplateFile& file : template_files) {
      Output output(folder / filled(file.name));
      output.write(filled(file.text));
      output.commit();
    }
  } catch (const Error&) {
    std::filesystem::remove_all(folder);
    throw;
  }
  return fmt::format(
      "Wrote {0}/. Put your density in {0}/{1}.cpp, then:\n"
      "  cmake -S {0} -B {0}/build && cmake --build {0}/build\n"
      "  gdm plugin test {0}/build\n",
      folder.string(), name);
}

}  // namespace gdm::kit
