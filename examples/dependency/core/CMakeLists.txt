cmake_minimum_required(VERSION 3.21)
project(core CXX)

set(CORE_BACKEND serial CACHE STRING "serial, openmp, cuda or hip")

add_library(core STATIC core.cpp)
target_compile_definitions(core PRIVATE BACKEND="${CORE_BACKEND}")
target_include_directories(core INTERFACE $<INSTALL_INTERFACE:include>)

configure_file(core-config.cmake.in core-config.cmake @ONLY)
install(TARGETS core EXPORT core-targets)
install(EXPORT core-targets DESTINATION lib/cmake/core)
install(FILES ${CMAKE_BINARY_DIR}/core-config.cmake DESTINATION lib/cmake/core)
install(FILES core.h DESTINATION include)
