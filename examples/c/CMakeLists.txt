# With lanepack installed:
#   cmake -B build -DCMAKE_C_COMPILER=clang-22 -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(matvec C)

find_package(lanepack REQUIRED)
add_executable(matvec main.c matvec.c)
lanepack_use_plugin(matvec)
