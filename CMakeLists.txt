cmake_minimum_required(VERSION 3.25)

# The lane vectors are Clang's vector types, and the interpreter needs its guaranteed tail calls.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)
endif()
project(lanewise VERSION 0.2.0 LANGUAGES C CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22)
  message(FATAL_ERROR "lanewise needs Clang 22 or later; scripts/setup installs it")
endif()

option(LANEWISE_TESTS "Build the tests and benchmarks" ON)
option(LANEWISE_SANITIZE "Build with the address and undefined-behaviour sanitizers, and add the fuzzers" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# Contraction would change results. Vectors never cross a boundary between instruction sets, hence no psabi.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-ffunction-sections;-fdata-sections>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-psabi;-Wno-missing-field-initializers>")
add_link_options(-fuse-ld=lld LINKER:--gc-sections LINKER:--as-needed)
if(LANEWISE_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all;-gline-tables-only>")
  add_link_options(-fsanitize=address,undefined)
endif()

# Static libraries where Debian has them: each shared one adds to the start-up of every run.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS json program_options)
find_package(fmt 9 REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(Threads REQUIRED)
find_library(LANEWISE_YAML_CPP NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_library(LANEWISE_NETTLE NAMES libnettle.a nettle REQUIRED)

include(cmake/layers.cmake)
foreach(layer base alu memory decoder sim config verify report cli)
  add_subdirectory(${layer})
endforeach()
if(LANEWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
