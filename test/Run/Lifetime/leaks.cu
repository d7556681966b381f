// detect_leaks=1 reports what is still allocated at exit, and only that.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t leak
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --exit=1 %t leak 2>&1 | FileCheck %s

#include "../Inputs/Cases.h"

// Destroyed after cudart has shut down.
static struct Cache {
  void *Memory = nullptr;
  ~Cache() { cudaFree(Memory); }
} Lasting;

int main(int Argc, char **) {
  EXPECT_OK(cudaMalloc(&Lasting.Memory, 64));
  for (int I = 0; I < 3; ++I) {
    void *Scratch;
    // CHECK: ERROR: CudaSanitizer: leak of 200 bytes in 2 allocations by cudaMalloc
    // CHECK-NEXT: #0 main {{.*}}.cu:[[@LINE+2]]
    // CHECK-NOT: ERROR
    EXPECT_OK(cudaMalloc(&Scratch, 100));
    if (Argc == 1 || I == 0)
      EXPECT_OK(cudaFree(Scratch));
  }
}
