# gdm's own plugins are built as anyone's are, against the SDK alone.
function(builtin_plugin name)
  gdm_add_plugin(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Eigen3::Eigen)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gdm/plugins)
  add_dependencies(gdm_plugins ${name})
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/gdm/plugins)
endfunction()

add_custom_target(gdm_plugins)

# What mvnormal, mvstudent and exact share is compiled once.
file(GLOB gaussian_sources CONFIGURE_DEPENDS densities/mvnormal/*.cpp)
list(FILTER gaussian_sources EXCLUDE REGEX "/mvnormal\\.cpp$")
add_library(gaussian OBJECT ${gaussian_sources})
target_link_libraries(gaussian PRIVATE gdm::sdk Eigen3::Eigen)
set_target_properties(gaussian PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# So is what the methods share.
file(GLOB method_sources CONFIGURE_DEPENDS optimisers/shared/*.cpp)
add_library(methods STATIC ${method_sources})
target_include_directories(methods INTERFACE optimisers)
target_link_libraries(methods PRIVATE gdm::sdk Eigen3::Eigen)
set_target_properties(methods PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# And the arithmetic of mlp, rbm and gan.
add_library(networks STATIC networks/matrix.cpp networks/network.cpp)
target_include_directories(networks INTERFACE .)
target_link_libraries(networks PRIVATE gdm::sdk Eigen3::Eigen)
set_target_properties(networks PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# One plugin for each source file or folder of these.
file(GLOB entries CONFIGURE_DEPENDS densities/* features/* links/* optimisers/* posteriors/* predictors/*)
list(FILTER entries EXCLUDE REGEX "\\.hpp$|/shared$")
foreach(entry IN LISTS entries)
  cmake_path(GET entry STEM name)
  cmake_path(GET entry PARENT_PATH folder)
  cmake_path(GET folder STEM kind)
  file(GLOB sources CONFIGURE_DEPENDS ${entry}/*.cpp ${folder}/${name}.cpp)
  list(REMOVE_ITEM sources ${gaussian_sources})
  builtin_plugin(${kind}_${name} ${sources})
  if(kind MATCHES "optimisers|posteriors")
    target_link_libraries(${kind}_${name} PRIVATE methods)
  endif()
endforeach()
target_link_libraries(densities_mvnormal PRIVATE gaussian)
target_link_libraries(densities_mvstudent PRIVATE gaussian)
foreach(plugin predictors_mlp densities_rbm densities_gan)
  target_link_libraries(${plugin} PRIVATE networks)
endforeach()
target_link_libraries(posteriors_exact PRIVATE gaussian)
target_link_libraries(features_words PRIVATE ICU::uc)
target_link_libraries(features_spelling PRIVATE ICU::uc)
