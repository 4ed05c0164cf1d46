# Sets GDM_ARCH_OPTIONS for the host's x86-64 level. Eigen fixes its instruction set when it is compiled, so the engine
# and every plugin are built with the same one. Other processors get no options.

include(CheckCXXSourceRuns)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT DEFINED GDM_ARCH)
  set(host x86-64)
  set(v3_needs avx2 fma bmi2)
  set(v4_needs avx512f avx512bw avx512cd avx512dq avx512vl)
  foreach(level v3 v4)
    list(JOIN ${level}_needs "\") && __builtin_cpu_supports(\"" needs)
    check_cxx_source_runs("int main() { return !(__builtin_cpu_supports(\"${needs}\")); }" GDM_HOST_HAS_${level})
    if(GDM_HOST_HAS_${level})
      set(host x86-64-${level})
    endif()
  endforeach()
  set(GDM_ARCH ${host} CACHE STRING "The instruction set: x86-64, x86-64-v3 or x86-64-v4")
endif()

if(GDM_ARCH)
  set(GDM_ARCH_OPTIONS -march=${GDM_ARCH})
  message(STATUS "Instruction set: ${GDM_ARCH}")
endif()
if(GDM_ARCH STREQUAL "x86-64-v4")
  list(APPEND GDM_ARCH_OPTIONS -mprefer-vector-width=512)
  add_compile_options(-include ${CMAKE_CURRENT_LIST_DIR}/quiet_intrinsics.hpp)
endif()
