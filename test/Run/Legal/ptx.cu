// Atomics on the word around an object's last bytes, and the asynchronous
// copies of the toolkit's headers, give right answers and no report.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

#include <cuda/atomic>
#include <cuda_pipeline_primitives.h>

template <class T> __device__ T bump(T &Value) {
  cuda::atomic_ref<T, cuda::thread_scope_device> Shared(Value);
  Shared.fetch_add(1);
  return Shared.load();
}

__device__ void bumpByHand(unsigned char *Byte) {
  const size_t Offset = reinterpret_cast<size_t>(Byte) & 3;
  auto *Word = reinterpret_cast<unsigned *>(Byte - Offset);
  unsigned Old = *Word, Assumed;
  do {
    Assumed = Old;
    Old = atomicCAS(Word, Assumed, Assumed + (1 << 8 * Offset));
  } while (Old != Assumed);
}

__device__ unsigned char Odd[3];

__global__ void bumpLast(unsigned char *Bytes, unsigned short *Halves) {
  __shared__ unsigned char Before[1], Tile[5];
  const unsigned I = threadIdx.x;
  Before[0] = Tile[I] = 0;
  __syncthreads();
  bump(Bytes[I]);
  bump(Halves[I]);
  bump(Before[0]);
  bump(Tile[I]);
  bump(Odd[I % 3]);
  bumpByHand(Bytes + I);
  bumpByHand(Tile + I);
  __syncthreads();
  Halves[I] += 10 * Before[0] + 100 * Tile[I] + 1000 * Odd[2];
}

__global__ void copyTail(int *Data) {
  __shared__ __align__(16) int Tile[8];
  __pipeline_memcpy_async(Tile, Data, 16);
  __pipeline_memcpy_async(Tile + 4, Data + 4, 16, /*zfill=*/12);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  asm volatile("prefetch.global.L2 [%0+4096];" ::"l"(Data));
  *Data = Tile[3] + Tile[4] + Tile[5];
}

int main() {
  auto *Bytes = sequence<unsigned char>(5);
  auto *Halves = sequence<unsigned short>(5);
  bumpLast<<<1, 5>>>(Bytes, Halves);
  EXPECT(result(Bytes + 4) == 6);
  EXPECT(result(Halves + 4) == 1255);

  int *Data = sequence(5);
  copyTail<<<1, 1>>>(Data);
  EXPECT(result(Data) == 7);
}
