# Installs the program, the library, the SDK, the grammar for editors and the CMake package that `find_package(gdm)` finds.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gdm)
install(TARGETS gdm_engine)
install(TARGETS gdm gdm_sdk EXPORT gdm-targets)
install(DIRECTORY engine/sdk/gdm TYPE INCLUDE)
install(EXPORT gdm-targets NAMESPACE gdm:: DESTINATION ${package_folder})
write_basic_package_version_file(gdm-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES scripts/cmake/gdm-config.cmake scripts/cmake/gdm_add_plugin.cmake
              ${PROJECT_BINARY_DIR}/gdm-config-version.cmake DESTINATION ${package_folder})
install(FILES scripts/syntax/gdm.tmLanguage.json scripts/syntax/package.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/gdm/syntax)
