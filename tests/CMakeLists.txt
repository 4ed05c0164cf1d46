find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC gdm_engine GTest::gmock_main Eigen3::Eigen)
target_compile_definitions(test_support PUBLIC GDM_SOURCE="${PROJECT_SOURCE_DIR}" GDM_BUILD="${PROJECT_BINARY_DIR}")
target_compile_options(test_support PUBLIC -O1) # the work is in the library, and this halves the time to compile

# One program for each folder of tests.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(source IN LISTS test_sources)
  cmake_path(GET source PARENT_PATH folder)
  string(REPLACE "/" "_" program ${folder}_tests)
  if(NOT TARGET ${program})
    add_executable(${program})
    target_link_libraries(${program} PRIVATE test_support)
    add_dependencies(${program} gdm)
    gtest_discover_tests(${program} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()
