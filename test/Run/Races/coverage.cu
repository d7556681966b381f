// What narrows race checks, and that a run says when its shadow is too small.
//
// RUN: %clangxx_sanitized -fno-sanitize=cuda-memory -fsanitize=cuda-race -O2 %s -o %t
// RUN: %clangxx_sanitized -fsanitize=cuda-race -fno-sanitize-cuda-global-races -O2 %s -o %t.shared
// RUN: printf '[cuda-race]\nfun:inGlobal\n[cuda-memory]\nfun:inShared\n' > %t.txt
// RUN: %clangxx_sanitized -fsanitize=cuda -fsanitize-ignorelist=%t.txt -O2 %s -o %t.ignored
//
// RUN: %run --exit=1 %t 2>&1 | FileCheck %s --check-prefixes=CHECK,GLOBAL --implicit-check-not=WARNING
// RUN: %run --exit=1 %t.shared 2>&1 | FileCheck %s --implicit-check-not='global memory'
// RUN: %run --exit=1 %t.ignored 2>&1 | FileCheck %s --implicit-check-not='global memory'
// CHECK: race WRITE of size 4 in shared memory
// GLOBAL: race WRITE of size 4 in global memory
//
// RUN: env CUDASAN_OPTIONS=race_shadow_mb=1 %run --exit=1 %t 2>&1 | FileCheck %s --check-prefix=SMALL
// SMALL: WARNING: {{.*}} missed in 1 kernel: inGlobal was given 256 KiB, but the race shadow covered 32;
// RUN: env CUDASAN_OPTIONS=race_shadow_mb=0 %run %t 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: WARNING: CudaSanitizer: device 0 has no room for the race shadow

#include "../Inputs/Cases.h"

__global__ void inShared() {
  __shared__ volatile unsigned Last;
  Last = threadIdx.x;
}

__global__ void inGlobal(int *Last) { *Last = threadIdx.x; }

int main() {
  inShared<<<1, 2>>>();
  inGlobal<<<1, 2>>>(sequence(1 << 16));
  waitForKernels();
}
