// The source with which Clang compiles a CUDA Fortran file's bitcode.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// That bitcode is made once for all GPUs. The sanitizer's pass learns the
// architecture from the attributes that Clang gives this function.
__attribute__((device, used)) static void namesArchitecture() {}
