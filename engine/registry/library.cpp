#include "registry/library.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <boost/dll/shared_library.hpp>
#include <fstream>

namespace gdm {
namespace {

/// The loader maps a file that is cut short, and crashes on reading it. A whole one ends with its table of sections.
void check_whole(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) throw Error("it is not a file");
  Elf64_Ehdr header{};
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("it cannot be read");
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!file || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) throw Error("it is not a shared library; rebuild it");
  if (header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize > std::filesystem::file_size(path))
    throw Error("it is cut short; rebuild it");
}

}  // namespace

const Manifest* open_library(const std::filesystem::path& path) {
  using namespace boost::dll;
  check_whole(path);
  const shared_library library(
      path, load_mode::rtld_now | load_mode::rtld_local | static_cast<load_mode::type>(RTLD_NODELETE));
  if (!library.has(manifest_symbol)) return nullptr;
  const auto& manifest = library.get<const Manifest>(manifest_symbol);
  if (manifest.sdk_version != sdk_version) {
    throw Error(fmt::format("it was built with version {} of the SDK, and this is version {}; rebuild it",
                            manifest.sdk_version, sdk_version));
  }
  if (std::string_view(manifest.cxx_abi) != cxx_abi) {
    throw Error(fmt::format("it was built with {}, and gdm with {}; rebuild it", manifest.cxx_abi, cxx_abi));
  }
  return &manifest;
}

}  // namespace gdm
