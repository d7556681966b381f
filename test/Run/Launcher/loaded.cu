// PTX that a program loads through the driver API is checked. Only the threads
// that a predicate lets through count.
//
// RUN: %clangxx_plain -c -I%cuda_root/include %s -o %t.o
// RUN: %real_clangxx %t.o %launcher_libraries -o %t
// RUN: %run --silent %cudasan_run %t %S/Inputs/masked.ptx 20
// RUN: %run --exit=1 %cudasan_run %t %S/Inputs/masked.ptx 21 2>&1 | FileCheck %s
// CHECK: out-of-bounds READ of size 4 in global memory
// CHECK-NEXT: by thread (20,0,0)
// CHECK-NEXT: #0 double_some /project/double.py:12:16
// CHECK: is 0 bytes after the 80-byte allocation

#include "../Inputs/Cases.h"

#include <cuda.h>

int main(int, char **Argv) {
  int *Values = sequence(20);
  int Limit = static_cast<int>(strtol(Argv[2], nullptr, 10));
  CUmodule Module;
  CUfunction Kernel;
  void *Arguments[] = {static_cast<void *>(&Values), &Limit};
  EXPECT(cuModuleLoad(&Module, Argv[1]) == CUDA_SUCCESS);
  EXPECT(cuModuleGetFunction(&Kernel, Module, "double_some") == CUDA_SUCCESS);
  EXPECT(cuLaunchKernel(Kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, Arguments,
                        nullptr) == CUDA_SUCCESS);
  EXPECT(result(Values + 19) == 38);
}
