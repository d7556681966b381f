// An unrolled tile loop, as in an attention kernel. It is only compiled.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

__global__ void __launch_bounds__(128, 2)
    tile(const int4 *In, float *Out, int Tiles, int Pitch) {
  extern __shared__ int4 Staged[];
  float Sums[16][4] = {};
  for (int K = 0; K < Tiles; ++K) {
#pragma unroll
    for (int I = 0; I < 16; ++I)
      Staged[I * 136 + threadIdx.x] = In[(K * 16 + I) * Pitch + threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int I = 0; I < 256; ++I) {
      int A[4];
      float *D = Sums[I % 16];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(A[0]), "=r"(A[1]), "=r"(A[2]), "=r"(A[3])
                   : "l"(Staged + I * 8 + threadIdx.x % 32));
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%4,%5}, {%0,%1,%2,%3};"
          : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])
          : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]));
    }
    __syncthreads();
  }
#pragma unroll
  for (int I = 0; I < 64; ++I)
    Out[I * Pitch + threadIdx.x] = Sums[I / 4][I % 4];
}
