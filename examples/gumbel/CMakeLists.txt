cmake_minimum_required(VERSION 3.25)
project(gumbel CXX)
find_package(gdm REQUIRED)
gdm_add_plugin(gumbel gumbel.cpp)
