cmake_minimum_required(VERSION 3.25)
project(gdm VERSION 0.1.0 LANGUAGES CXX)

option(GDM_TESTS "Build the tests" OFF)
option(GDM_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(scripts/cmake/instruction_set.cmake)
include(scripts/cmake/gdm_add_plugin.cmake)

# The build tree is laid out like an installation, so both find their library and plugins in the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi $<$<BOOL:${GDM_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC 12 warns falsely when a literal is added to a std::string
endif()

find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_package(pegtl 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.4-c++) # its errors unwind destructors

add_subdirectory(dsl)
add_subdirectory(engine)
add_subdirectory(engine/kit)
add_subdirectory(plugins)
include(scripts/cmake/package.cmake)

if(GDM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/kit)
endif()
