cmake_minimum_required(VERSION 3.18...3.30)
project(corevoice LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "corevoice's kernels use vector extensions: build with GCC or Clang.")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Threads REQUIRED)
add_library(kernels STATIC native/dispatch.cpp native/workers.cpp)
target_link_libraries(kernels PUBLIC Threads::Threads)

# One copy of the kernels for an instruction set: floats in a vector, then rows and vectors in a register tile.
function(add_kernel_target name lanes tile_rows tile_vecs)
  add_library(kernels_${name} OBJECT native/target/target.cpp)
  target_compile_definitions(kernels_${name} PRIVATE COREVOICE_TARGET=${name} COREVOICE_LANES=${lanes}
                             COREVOICE_TILE_ROWS=${tile_rows} COREVOICE_TILE_VECS=${tile_vecs})
  target_compile_options(kernels_${name} PRIVATE -O3 -ffp-contract=fast -fno-math-errno -fno-tree-vectorize -Wall -Wextra ${ARGN})
  target_sources(kernels PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

# Ask the compiler, not the host: the two differ when cross-compiling.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" COREVOICE_X86)
check_cxx_symbol_exists(__aarch64__ "" COREVOICE_ARM64)

add_kernel_target(portable 4 4 2)
if(COREVOICE_X86)
  # Skylake and its descendants do not cache a loop whose jump straddles 32 bytes: 48 Gflop/s instead of 57 on AVX2.
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    set(align_jumps -mbranches-within-32B-boundaries)
  else()
    set(align_jumps -Wa,-mbranches-within-32B-boundaries)
  endif()
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(${align_jumps} COREVOICE_ALIGNS_JUMPS)
  if(NOT COREVOICE_ALIGNS_JUMPS)
    set(align_jumps "")
  endif()
  add_kernel_target(avx2 8 6 2 -mavx2 -mfma -falign-loops=32 ${align_jumps})
  add_kernel_target(avx512 16 12 2 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -falign-loops=32 ${align_jumps})
  target_compile_definitions(kernels PRIVATE COREVOICE_X86)
elseif(COREVOICE_ARM64)
  add_kernel_target(neon 4 4 4)
  target_compile_definitions(kernels PRIVATE COREVOICE_ARM64)
endif()

if(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(nanobind CONFIG REQUIRED)
  nanobind_add_module(_native native/bindings.cpp)
  target_link_libraries(_native PRIVATE kernels)
  install(TARGETS _native LIBRARY DESTINATION corevoice/kernels)
endif()
