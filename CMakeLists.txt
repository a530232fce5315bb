cmake_minimum_required(VERSION 3.20...4.0)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(graphlace VERSION ${version} LANGUAGES CXX)

option(GRAPHLACE_WERROR "Treat compiler warnings as errors" OFF)
option(GRAPHLACE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(GRAPHLACE_BENCHMARKS "Build the C++ microbenchmarks" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_compile_options(-Wall -Wextra $<$<BOOL:${GRAPHLACE_WERROR}>:-Werror>)

if(GRAPHLACE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# Each instruction set gets its own library and extension module. Linked into one binary, their
# inline functions would be merged, and link order would pick the code for both.
set(builds baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND builds avx2)
endif()
set(GRAPHLACE_BUILDS ${builds} CACHE STRING "The instruction sets to build for")
set(GRAPHLACE_FLAGS_avx2 -mavx2 -mfma)

add_subdirectory(cpp/graphlace)
if(SKBUILD)
  add_subdirectory(cpp/bindings)
endif()
if(GRAPHLACE_BENCHMARKS)
  add_subdirectory(bench/cpp)
endif()
