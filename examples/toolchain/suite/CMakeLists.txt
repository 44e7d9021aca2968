cmake_minimum_required(VERSION 3.15)
project(suite CXX)

foreach(name latency long_latency)
  add_executable(${name} latency.cpp)
endforeach()
target_compile_definitions(latency PRIVATE KERNELS=100000)
target_compile_definitions(long_latency PRIVATE KERNELS=100000000)
