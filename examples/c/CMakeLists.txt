# With lanepack installed:
#   cmake -B build -DCMAKE_C_COMPILER=clang-22 -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(matvec C)

find_program(LANEPACK lanepack REQUIRED)
cmake_path(GET LANEPACK PARENT_PATH LANEPACK_BIN)
find_path(LANEPACK_INCLUDE lanepack.h HINTS "${LANEPACK_BIN}/../include" REQUIRED)
execute_process(COMMAND "${LANEPACK}" plugin-path
  OUTPUT_VARIABLE LANEPACK_PLUGIN OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_executable(matvec main.c matvec.c)
target_include_directories(matvec PRIVATE "${LANEPACK_INCLUDE}")
target_compile_options(matvec PRIVATE "-fpass-plugin=${LANEPACK_PLUGIN}")
