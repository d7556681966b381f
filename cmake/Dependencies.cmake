# Finds LLVM, Clang and the CUDA toolkit, or says what to install.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
#   cudasan-llvm-headers  target with LLVM's headers and definitions
#   CUDASAN_CLANG         the real clang++
#   CUDASAN_CUDA_ROOT     the toolkit, with bin/, include/ and nvvm/ below it

function(cudasan_missing What Package)
  message(FATAL_ERROR "cudasan needs ${What}. Run tools/setup, or "
    "`apt-get install ${Package}`. For an LLVM 22 in another place, pass "
    "-DLLVM_DIR=PREFIX/lib/cmake/llvm.")
endfunction()

# A pass plugin loads only into the release of LLVM that it was built for.
find_package(LLVM 22.1 CONFIG QUIET HINTS /usr/lib/llvm-22)
if(NOT LLVM_FOUND)
  cudasan_missing("LLVM 22 with its development files" llvm-22-dev)
endif()
message(STATUS "Found LLVM ${LLVM_PACKAGE_VERSION}: ${LLVM_INSTALL_PREFIX}")

find_program(CUDASAN_CLANG clang++ PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
execute_process(COMMAND ${CUDASAN_CLANG} -dumpversion
  OUTPUT_VARIABLE ClangVersion ERROR_QUIET)
if(NOT ClangVersion MATCHES "^${LLVM_VERSION_MAJOR}\\.")
  cudasan_missing("Clang 22 in ${LLVM_TOOLS_BINARY_DIR}" clang-22)
endif()
if(NOT EXISTS ${LLVM_TOOLS_BINARY_DIR}/clang-linker-wrapper)
  cudasan_missing("clang-linker-wrapper, which links CUDA programs" clang-tools-22)
endif()
if(NOT EXISTS ${LLVM_LIBRARY_DIR}/libclangOptions.a)
  cudasan_missing("Clang's development files" libclang-22-dev)
endif()

find_package(nlohmann_json 3.10 CONFIG QUIET)
if(NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "cudasan needs JSON for Modern C++. Run tools/setup, or "
    "`apt-get install nlohmann-json3-dev`.")
endif()

# Fat binaries are compressed with either. Archives, so that a wheel needs neither.
find_library(CUDASAN_ZSTD libzstd.a)
find_library(CUDASAN_LZ4 liblz4.a)
find_path(CUDASAN_XXHASH xxhash.h)
if(NOT CUDASAN_ZSTD OR NOT CUDASAN_LZ4 OR NOT CUDASAN_XXHASH)
  message(FATAL_ERROR "cudasan needs zstd, LZ4 and xxHash. Run tools/setup, or "
    "`apt-get install libzstd-dev liblz4-dev libxxhash-dev`.")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/CudaToolkit.cmake)

add_library(cudasan-llvm-headers INTERFACE)
target_include_directories(cudasan-llvm-headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(cudasan-llvm-headers INTERFACE -fno-exceptions)
