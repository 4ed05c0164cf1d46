include(${CMAKE_CURRENT_LIST_DIR}/gdm-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gdm_add_plugin.cmake)

# gdm_test_plugin(NAME) adds a ctest test that runs the conformance battery on the plugin NAME.
function(gdm_test_plugin name)
  add_test(NAME ${name}_conforms COMMAND gdm::gdm plugin test $<TARGET_FILE:${name}>)
endfunction()
