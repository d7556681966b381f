// Checks in a loop of asynchronous matrix multiplications do not make ptxas
// run those one at a time, which it would report.
//
// RUN: %cudasan_clangxx -fsanitize=cuda-memory --offload-arch=sm_90a -O2 --cuda-device-only \
// RUN:   -Xcuda-ptxas -v -c %s -o %t 2>&1 | FileCheck %s --implicit-check-not=serialized
// CHECK-DAG: Compiling entry function '{{.*}}multiply
// CHECK-DAG: Compiling entry function '{{.*}}roles

__global__ void multiply(float *Out, const int *Indices, const long *Tiles,
                         long Left, int Count) {
  float Sum[4] = {};
  long Right = 0;
#pragma unroll 1
  for (int Step = 0; Step < Count; ++Step) {
    asm volatile("wgmma.fence.sync.aligned;");
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                 "{%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                 : "+f"(Sum[0]), "+f"(Sum[1]), "+f"(Sum[2]), "+f"(Sum[3])
                 : "l"(Left), "l"(Right));
    asm volatile("wgmma.commit_group.sync.aligned;");
    asm volatile("wgmma.wait_group.sync.aligned 1;");
    Right = Tiles[Indices[Step * 128 + threadIdx.x]];
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+f"(Sum[0]), "+f"(Sum[1]), "+f"(Sum[2]), "+f"(Sum[3]));
  Out[threadIdx.x] = Sum[0] + Sum[1] + Sum[2] + Sum[3];
}

/// ptxas would refuse this with the slow path's call in it.
__global__ __launch_bounds__(384, 1) void roles(float *Out, const int *Indices,
                                                long Left) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    Out[Indices[threadIdx.x]] = 0;
    return;
  }
  asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  float Sum[4] = {};
  asm volatile("wgmma.fence.sync.aligned;");
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
      "{%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;\n"
      "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"
      : "+f"(Sum[0]), "+f"(Sum[1]), "+f"(Sum[2]), "+f"(Sum[3])
      : "l"(Left));
  Out[threadIdx.x] = Sum[0] + Sum[1] + Sum[2] + Sum[3];
}
