// print_stats=1 tells what was checked in each launched kernel, and what was not.
//
// RUN: %clangxx_sanitized -O2 -fsanitize-cuda-kernel-exclude=excluded -fsanitize-cuda-kernel-exclude=allocate %s -o %t
// RUN: %run --silent %t
// RUN: env CUDASAN_OPTIONS=print_stats=1 %run %t 2>&1 | FileCheck %s --implicit-check-not=neverLaunched

#include "../Inputs/Cases.h"

// CHECK: =={{[0-9]+}}==CudaSanitizer statistics:

// CHECK-DAG: checked(int*): 1 checked, {{[0-9]+}} proven safe, 0 unchecked{{$}}
__global__ void checked(int *Out) { Out[threadIdx.x] = 1; }

// CHECK-DAG: proven(int*): 1 checked, {{[1-9][0-9]*}} proven safe, 0 unchecked{{$}}
__global__ void proven(int *Out) {
  __shared__ int Tile[32];
  Tile[threadIdx.x % 32] = 1;
  __syncthreads();
  *Out = Tile[3];
}

// CHECK-DAG: opaque(int*): 0 checked, {{[0-9]+}} proven safe, 1 unchecked (1 inline PTX)
__global__ void opaque(int *Out) {
  asm volatile("{ .reg .pred p; setp.lt.f32 p, %1, 2.0; @p st.u32 [%0], 1; }"
               :
               : "l"(Out), "f"(1.0F)
               : "memory");
}

// CHECK-DAG: excluded(int*): not instrumented
__global__ void excluded(int *Out) { *Out = 1; }

__global__ void neverLaunched(int *Out) { *Out = 1; }

// CHECK: {{[1-9][0-9]*}} checks met memory of unknown bounds
__global__ void allocate(int **Slot) {
  *Slot = static_cast<int *>(malloc(32 * sizeof(int)));
}

__global__ void useDeviceHeap(int **Slot) { (*Slot)[threadIdx.x] = 1; }

int main() {
  int *Out = sequence(32), **Slot = upload(&Out, 1);
  checked<<<1, 32>>>(Out);
  proven<<<1, 32>>>(Out);
  opaque<<<1, 1>>>(Out);
  excluded<<<1, 1>>>(Out);
  allocate<<<1, 1>>>(Slot);
  useDeviceHeap<<<1, 32>>>(Slot);
  EXPECT(result(Out) == 1);
}
