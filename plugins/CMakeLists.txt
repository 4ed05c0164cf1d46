# gdm's own plugins are built as anyone's are, against the SDK alone.
function(builtin_plugin name)
  gdm_add_plugin(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Eigen3::Eigen)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gdm/plugins)
  add_dependencies(gdm_plugins ${name})
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/gdm/plugins)
endfunction()

add_custom_target(gdm_plugins)

# What mvnormal and mvstudent share is compiled once.
file(GLOB gaussian_sources CONFIGURE_DEPENDS densities/mvnormal/*.cpp)
list(FILTER gaussian_sources EXCLUDE REGEX "/mvnormal\\.cpp$")
add_library(gaussian OBJECT ${gaussian_sources})
target_link_libraries(gaussian PRIVATE gdm::sdk Eigen3::Eigen)
set_target_properties(gaussian PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# One plugin for each source file or folder of these.
file(GLOB entries CONFIGURE_DEPENDS densities/* features/* links/* optimisers/* predictors/*)
list(FILTER entries EXCLUDE REGEX "\\.hpp$|/descent\\.cpp$")
foreach(entry IN LISTS entries)
  cmake_path(GET entry STEM name)
  cmake_path(GET entry PARENT_PATH folder)
  cmake_path(GET folder STEM kind)
  file(GLOB sources CONFIGURE_DEPENDS ${entry}/*.cpp ${folder}/${name}.cpp)
  list(REMOVE_ITEM sources ${gaussian_sources})
  builtin_plugin(${kind}_${name} ${sources})
endforeach()
target_link_libraries(densities_mvnormal PRIVATE gaussian)
target_link_libraries(densities_mvstudent PRIVATE gaussian)

add_library(descent OBJECT optimisers/descent.cpp)
target_link_libraries(descent PRIVATE gdm::sdk Eigen3::Eigen)
set_target_properties(descent PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(optimisers_newton PRIVATE descent)
target_link_libraries(optimisers_lbfgs PRIVATE descent)
target_link_libraries(features_words PRIVATE ICU::uc)
