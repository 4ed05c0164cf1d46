# The plugin author's kit. The files of template/ become strings, so that `gdm plugin new` needs nothing installed.
set(template_files "")
file(GLOB templates CONFIGURE_DEPENDS template/*.in)
foreach(template IN LISTS templates)
  cmake_path(GET template STEM LAST_ONLY name)
  file(READ ${template} text)
  string(APPEND template_files "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
file(CONFIGURE OUTPUT template_files.inc CONTENT "@template_files@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gdm_kit OBJECT ${sources})
target_include_directories(gdm_kit PRIVATE .. ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(gdm_kit PRIVATE -O1) # the work is in the plugins, and this halves the time to compile
target_link_libraries(gdm_kit PRIVATE gdm::sdk fmt::fmt)
target_sources(gdm_engine PRIVATE $<TARGET_OBJECTS:gdm_kit>)
