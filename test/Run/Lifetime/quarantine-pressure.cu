// The quarantine gives way before it makes an allocation fail.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=512 %run --alone --silent %t

#include "../Inputs/Cases.h"

__global__ void store(char *Out, size_t I) { Out[I] = 'x'; }

int main() {
  const size_t MiB = 1 << 20;
  // Load the kernel while there is still room for it.
  store<<<1, 1>>>(sequence<char>(1), 0);
  waitForKernels();

  char *Spare[4], *Filler;
  for (char *&Block : Spare)
    EXPECT_OK(cudaMalloc(&Block, 64 * MiB));
  for (size_t Size = 16384 * MiB; Size >= 16 * MiB; Size /= 4)
    while (cudaMalloc(&Filler, Size) == cudaSuccess) {
    }
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);

  for (char *Block : Spare)
    EXPECT_OK(cudaFree(Block));
  char *Large;
  EXPECT_OK(cudaMalloc(&Large, 200 * MiB));
  // An attempt that failed inside the sanitizer is not the program's error.
  EXPECT_OK(cudaGetLastError());
  store<<<1, 1>>>(Large, 200 * MiB - 1);
  EXPECT(result(Large + 200 * MiB - 1) == 'x');
}
