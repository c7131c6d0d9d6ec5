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

# One copy of `sources` for an instruction set: floats in a vector, then rows and vectors in a register tile.
function(add_kernel_target name sources lanes tile_rows tile_vecs)
  add_library(kernels_${name} OBJECT ${sources})
  target_compile_definitions(kernels_${name} PRIVATE COREVOICE_TARGET=${name} COREVOICE_LANES=${lanes}
                             COREVOICE_TILE_ROWS=${tile_rows} COREVOICE_TILE_VECS=${tile_vecs})
  target_compile_options(kernels_${name} PRIVATE -O3 -ffp-contract=fast -fno-math-errno -fno-tree-vectorize -Wall -Wextra ${ARGN})
  target_sources(kernels PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

# Of the dot-product instructions, only VNNI helps the convolutions.
set(transformer native/target/transformer.cpp)
set(both native/target/vocoder.cpp ${transformer})

# Ask the compiler, not the host: the two differ when cross-compiling.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" COREVOICE_X86)
check_cxx_symbol_exists(__aarch64__ "" COREVOICE_ARM64)

add_kernel_target(portable "${both}" 4 4 2)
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
  set(avx2 -mavx2 -mfma -mf16c -falign-loops=32 ${align_jumps})
  set(avx512 ${avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  add_kernel_target(ssse3 ${transformer} 4 4 2 -mssse3)
  add_kernel_target(avx2 "${both}" 8 6 2 ${avx2})
  add_kernel_target(avx2_vnni "${both}" 8 6 2 ${avx2} -mavxvnni)
  add_kernel_target(avx512 "${both}" 16 12 2 ${avx512})
  add_kernel_target(avx512_vnni "${both}" 16 12 2 ${avx512} -mavx512vnni)
  add_kernel_target(avx512_bf16 ${transformer} 16 12 2 ${avx512} -mavx512vnni -mavx512bf16)
  target_compile_definitions(kernels PRIVATE COREVOICE_X86)
elseif(COREVOICE_ARM64)
  add_kernel_target(neon "${both}" 4 4 4)
  add_kernel_target(neon_dot ${transformer} 4 4 4 -march=armv8.2-a+dotprod)
  target_compile_definitions(kernels PRIVATE COREVOICE_ARM64)
endif()

if(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(nanobind CONFIG REQUIRED)
  nanobind_add_module(_native native/bindings.cpp native/bind_transformer.cpp native/bind_vocoder.cpp)
  target_link_libraries(_native PRIVATE kernels)
  install(TARGETS _native LIBRARY DESTINATION corevoice/kernels)
endif()
