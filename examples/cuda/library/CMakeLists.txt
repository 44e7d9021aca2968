cmake_minimum_required(VERSION 3.21)
project(primitives CXX CUDA)

option(PRIMITIVES_ENABLE_BENCHMARKS "Build the benchmarks" OFF)

add_library(primitives INTERFACE)
target_include_directories(primitives INTERFACE include)

if(PRIMITIVES_ENABLE_BENCHMARKS)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
  foreach(algorithm reduce scale fill)
    add_executable(bench.${algorithm} bench/${algorithm}.cu)
    target_link_libraries(bench.${algorithm} PRIVATE primitives)
  endforeach()
endif()
