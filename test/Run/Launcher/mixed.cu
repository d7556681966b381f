// One process has a kernel that was built with the sanitizer, and one from nvcc.
//
// REQUIRES: nvcc, gpu
// RUN: %nvcc_plain -lineinfo -DLIBRARY -shared -Xcompiler -fPIC %s -o %t.so
// RUN: %clangxx_sanitized %s %t.so -o %t
// RUN: %run --silent %cudasan_run %t
// RUN: %run --exit=1 %cudasan_run %t built 2>&1 | FileCheck %s --check-prefix=BUILT
// RUN: %run --exit=1 %cudasan_run %t lifted 2>&1 | FileCheck %s --check-prefix=LIFTED
// BUILT: SUMMARY: CudaSanitizer: out-of-bounds {{.*}} in built
// LIFTED: SUMMARY: CudaSanitizer: out-of-bounds {{.*}} in lifted

void launchLifted(int *Values, int Index);

#ifdef LIBRARY

__global__ void lifted(int *Values, int Index) { Values[Index] = 1; }
void launchLifted(int *Values, int Index) { lifted<<<1, 1>>>(Values, Index); }

#else

#include "../Inputs/Cases.h"

__global__ void built(int *Values, int Index) { Values[Index] = 1; }

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"built", [](bool Bug) { built<<<1, 1>>>(sequence(1), Bug); }},
       {"lifted", [](bool Bug) { launchLifted(sequence(1), Bug); }}});
}

#endif
