# With lanepack installed, and any C compiler:
#   cmake -B build && cmake --build build && build/example
cmake_minimum_required(VERSION 3.20)
project(example C)

find_package(lanepack REQUIRED)
lanepack_add_library(dot SOURCES dot.c HEADER dot.h)

add_executable(example main.c)
target_link_libraries(example PRIVATE dot)
