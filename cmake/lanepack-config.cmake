# What find_package(lanepack) gives: lanepack_add_library, lanepack_use_plugin and the target lanepack::lanepack.
# It is installed in PREFIX/lib/cmake/lanepack, and finds the rest from there. docs/build.md describes it.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(lanepack_FOUND FALSE)
  set(lanepack_NOT_FOUND_MESSAGE "lanepack needs CMake 3.20 or later")
  return()
endif()
cmake_policy(VERSION 3.20)

if(NOT TARGET lanepack::lanepack)
  get_filename_component(_lanepack_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_executable(lanepack::lanepack IMPORTED)
  set_target_properties(lanepack::lanepack PROPERTIES
    IMPORTED_LOCATION "${_lanepack_prefix}/bin/lanepack"
    LANEPACK_PLUGIN "${_lanepack_prefix}/lib/liblanepack.so"
    LANEPACK_INCLUDE_DIR "${_lanepack_prefix}/include")
  unset(_lanepack_prefix)
endif()

# The triple that the project is built for, or nothing for this machine's.
function(_lanepack_triple result)
  set(systems_Linux linux-gnu)
  set(systems_Android linux-android)
  set(systems_Darwin apple-macos${CMAKE_OSX_DEPLOYMENT_TARGET})
  set(systems_Windows pc-windows-msvc)
  if(MINGW)
    set(systems_Windows pc-windows-gnu)
  endif()
  string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}" processor)

  if(CMAKE_C_COMPILER_TARGET)
    set(${result} "${CMAKE_C_COMPILER_TARGET}" PARENT_SCOPE)
  elseif(CMAKE_CXX_COMPILER_TARGET)
    set(${result} "${CMAKE_CXX_COMPILER_TARGET}" PARENT_SCOPE)
  elseif(CMAKE_CROSSCOMPILING AND processor AND systems_${CMAKE_SYSTEM_NAME})
    set(${result} "${processor}-${systems_${CMAKE_SYSTEM_NAME}}" PARENT_SCOPE)
  elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "lanepack_add_library cannot tell which machine to build for; give it TARGET and a triple")
  endif()
endfunction()

# A library that `lanepack build` compiles for every CPU, and that the project's own toolchain links.
function(lanepack_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHARED" "HEADER;TARGET" "SOURCES;CPUS;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "usage: lanepack_add_library(NAME [SHARED] SOURCES FILE... [HEADER NAME] [TARGET TRIPLE] "
      "[CPUS NAME...] [INCLUDE_DIRECTORIES DIR...] [DEFINITIONS NAME...] [OPTIONS FLAG...])")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.lanepack")
  set(object "${folder}/${name}.o")
  file(MAKE_DIRECTORY "${folder}")

  set(sources "")
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    list(APPEND sources "${source}")
  endforeach()
  set(flags -o "${object}" --depfile "${object}.d")
  foreach(include IN LISTS arg_INCLUDE_DIRECTORIES)
    get_filename_component(include "${include}" ABSOLUTE)
    list(APPEND flags -I "${include}")
  endforeach()
  foreach(definition IN LISTS arg_DEFINITIONS)
    list(APPEND flags -D "${definition}")
  endforeach()
  foreach(cpu IN LISTS arg_CPUS)
    list(APPEND flags --cpus "${cpu}")
  endforeach()
  if(NOT arg_TARGET)
    _lanepack_triple(arg_TARGET)
  endif()
  if(arg_TARGET)
    list(APPEND flags --target "${arg_TARGET}")
  endif()
  set(header "")
  if(arg_HEADER)
    set(header "${folder}/${arg_HEADER}")
    list(APPEND flags --header "${header}")
  endif()

  add_custom_command(
    OUTPUT "${object}" ${header}
    COMMAND lanepack::lanepack build ${sources} ${flags} -- ${arg_OPTIONS}
    DEPENDS ${sources} lanepack::lanepack
    DEPFILE "${object}.d"
    COMMENT "Building ${name} with lanepack"
    VERBATIM)
  if(arg_SHARED)
    add_library(${name} SHARED "${object}")
  else()
    add_library(${name} STATIC "${object}")
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(CXX IN_LIST languages)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  endif()
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
endfunction()

# Compiles a target's own C and C++ with the plugin and the header. The project's compiler must be clang 22.
function(lanepack_use_plugin target)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  foreach(language IN ITEMS C CXX)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(language IN_LIST languages AND NOT compiler MATCHES "^Clang 22[.]")
      message(FATAL_ERROR "lanepack_use_plugin needs clang 22, but CMAKE_${language}_COMPILER is ${compiler}. "
        "lanepack_add_library works with any compiler.")
    endif()
  endforeach()
  get_target_property(plugin lanepack::lanepack LANEPACK_PLUGIN)
  get_target_property(include lanepack::lanepack LANEPACK_INCLUDE_DIR)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:-fpass-plugin=${plugin}>")
  target_include_directories(${target} PRIVATE "${include}")
endfunction()
