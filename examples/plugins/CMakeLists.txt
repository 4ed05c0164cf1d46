cmake_minimum_required(VERSION 3.25)
project(examples CXX)
find_package(gdm REQUIRED)
enable_testing()

foreach(name barzilai clip decay)
  gdm_add_plugin(${name} ${name}.cpp)
  gdm_test_plugin(${name})
endforeach()
