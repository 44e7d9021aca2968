cmake_minimum_required(VERSION 3.16)
project(textkit CXX)

option(TEXTKIT_BENCHMARKS "Build the benchmarks" OFF)

add_library(textkit textkit.cpp)
target_compile_features(textkit PUBLIC cxx_std_17)
# Without this, an edit moves the functions after it, which alone can change their speed.
target_compile_options(textkit PRIVATE -falign-functions=64)

if(TEXTKIT_BENCHMARKS)
  add_executable(bench bench.cpp)
  target_link_libraries(bench PRIVATE textkit)
endif()
