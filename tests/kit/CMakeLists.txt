# The plugins that the kit's tests load, each in a folder of its own. They are not optimised, to compile quickly.
foreach(source plugins/faulty.cpp plugins/sound.cpp plugins/outdated.cpp ${PROJECT_SOURCE_DIR}/examples/gumbel/gumbel.cpp)
  cmake_path(GET source STEM name)
  gdm_add_plugin(kit_${name} ${source})
  set_target_properties(kit_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_compile_options(kit_${name} PRIVATE $<IF:$<STREQUAL:${name},gumbel>,-O1,-O0>)
  add_dependencies(kit_tests kit_${name})
endforeach()
target_link_libraries(kit_tests PRIVATE nlohmann_json::nlohmann_json)
