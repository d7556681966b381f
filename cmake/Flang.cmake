# Finds flang and MLIR, which only CUDA Fortran needs.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# Sets CUDASAN_FLANG to the compiler, if all parts are there.

find_program(Flang flang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH NO_CACHE)
if(Flang AND EXISTS ${LLVM_LIBRARY_DIR}/libflangPasses.a
    AND EXISTS ${LLVM_INCLUDE_DIR}/mlir/IR/Operation.h AND NOT CUDASAN_ONLY_RUN)
  set(CUDASAN_FLANG ${Flang})
  message(STATUS "Found flang, for CUDA Fortran: ${Flang}")
else()
  message(STATUS "No CUDA Fortran: `tools/setup --fortran` installs flang and MLIR")
endif()
