include(${CMAKE_CURRENT_LIST_DIR}/gdm-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gdm_add_plugin.cmake)
