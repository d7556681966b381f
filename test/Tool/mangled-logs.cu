// A log gives the same bugs, places and suppressions however launchers, CI
// services and the program's own output have changed it. The logs are made
// afresh, so that the reader is held to the reports as they are printed today.
//
// RUN: %clangxx_cpu -fsanitize=cuda -fsanitize-recover=cuda-memory -O1 %s -o %t
// RUN: rm -rf %t.d && mkdir %t.d
// RUN: env CUDASAN_OPTIONS=detect_leaks=1:json_path=%t.d/all.json%%r %run --exit=1 %t all 2> %t.d/all.log
// RUN: env CUDASAN_OPTIONS=detect_leaks=1:json_path=%t.d/leak.json%%r %run --exit=1 %t 2> %t.d/leak.log
// RUN: %run --exit=1 %report --format=suppressions %t.d/all.log %t.d/leak.log | FileCheck %s
// RUN: %python %S/Inputs/mangle.py %t.d/all.log %t.d/leak.log -- %report
// RUN: %python %S/Inputs/mangle.py --cases=30 %t.d/all.json0 %t.d/leak.json0 -- %report
//
// CHECK: api-range:src:mangled-logs.cu:
// CHECK-NEXT: barrier:fun:diverge
// CHECK-NEXT: double-free:src:mangled-logs.cu:
// CHECK-NEXT: leak:src:mangled-logs.cu:
// CHECK-NEXT: out-of-bounds:fun:math::scale
// CHECK-NEXT: out-of-bounds:fun:subscript
// CHECK-NEXT: race:fun:reverse
// CHECK-NEXT: uninitialized:fun:accumulate
// CHECK-NEXT: use-after-free:fun:math::scale

namespace math {
template <class T, int Factor> __global__ void scale(T *Out) {
  Out[threadIdx.x] = Factor;
}
} // namespace math

__device__ int mirror(const int *Tile) { return Tile[63 - threadIdx.x]; }

__global__ void reverse(int *Out) {
  __shared__ int Tile[64];
  Tile[threadIdx.x] = 0;
  __syncthreads();
  Tile[threadIdx.x] = threadIdx.x + 1;
  Out[threadIdx.x] = mirror(Tile);
}

__global__ void subscript(int *Out, int I) {
  int Table[2][2] = {};
  // The quoted line holds the marks by which a report's other lines are told.
  *Out = Table[0][I]; //    #1 f a.cu:1 SUMMARY: CudaSanitizer: race b in c
}

__global__ void accumulate(int *Sum) { *Sum += 1; }

__global__ void diverge(int *Out) {
  if (threadIdx.x < 32) {
    __syncthreads();
    Out[threadIdx.x] = 1;
  } else {
    Out[threadIdx.x] = 2;
    __syncthreads();
  }
}

int main(int Argc, char **) {
  int *Data = nullptr, *Unwritten = nullptr, *Freed = nullptr;
  cudaMalloc(&Data, 256);
  if (Argc == 1)
    return 0;
  cudaMalloc(&Unwritten, 4);
  cudaMalloc(&Freed, 4);
  cudaMemset(Data, 0, 260);
  cudaFree(Freed);
  cudaFree(Freed);
  math::scale<int, 2><<<1, 65>>>(Data);
  math::scale<int, 2><<<1, 1>>>(Freed);
  subscript<<<1, 1>>>(Data, Argc);
  reverse<<<1, 64>>>(Data);
  accumulate<<<1, 1>>>(Unwritten);
  diverge<<<1, 64>>>(Data);
  cudaDeviceSynchronize();
}
