# Makes CMake take .cuf files for Fortran, as it does with NVIDIA's compiler.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

list(APPEND CMAKE_Fortran_SOURCE_FILE_EXTENSIONS cuf CUF)
