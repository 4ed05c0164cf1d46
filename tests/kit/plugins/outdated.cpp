#include <gdm/manifest.hpp>

extern "C" GDM_VISIBLE const gdm::Manifest gdm_manifest = {gdm::sdk_version - 1, gdm::cxx_abi, nullptr};
