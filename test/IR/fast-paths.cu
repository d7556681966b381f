// Checks leave a kernel the instructions that make its plain build fast.
//
// RUN: %device_sanitized -O2 %s -o %t.ptx
// RUN: FileCheck %s --check-prefix=CHOICE < %t.ptx
// RUN: FileCheck %s --check-prefix=TILE < %t.ptx
// RUN: %device_sanitized -O2 -DCALLS %s -o - | FileCheck %s --check-prefix=CALLS

#ifndef CALLS
// A pointer that may be null is still known to be to global memory.
// CHOICE-LABEL: .entry chosen$boundedWhole
// CHOICE-NOT: st.b32
// CHOICE: st.global.b32
// CHOICE-NOT: st.b32
// CHOICE: .entry
extern "C" __global__ void chosen(int *Counts, int *Out, int Length,
                                  int Passes) {
  for (int Pass = 0; Pass < Passes; ++Pass) {
    int *To = Pass + 1 == Passes ? nullptr : Out + Pass * Length;
    for (int I = threadIdx.x; I < Length; I += blockDim.x) {
      ++Counts[I];
      if (To)
        To[I] = I;
    }
  }
}

// An array is aligned for wide loads, unless that could take padding.
// TILE-DAG: .shared .align 16 .b8 {{.*}}Tile[4096];
// TILE-DAG: .shared .align 4 .b8 {{.*}}Odd[132];
extern "C" __global__ void tiled(float *Data) {
  __shared__ float Tile[1024], Odd[33];
  Tile[threadIdx.x] = Odd[threadIdx.y] = Data[threadIdx.x];
  __syncthreads();
  Data[threadIdx.x] = Tile[threadIdx.y] + Odd[threadIdx.x];
}
#else
struct View {
  int *Items;
  int Count, Padding[8];
};

// A callee finds its caller's variable once, ahead of its loop.
// CALLS-LABEL: Begin function {{.*}}sumOfLocal{{.*}}checked
// CALLS: isspacep.local
// CALLS: End function
static __device__ __noinline__ int sumOfLocal(View *Of) {
  int Sum = 0;
  for (int I = 0; I < Of->Count; ++I)
    Sum += Of->Items[I];
  return Sum;
}

// No caller of this one has a variable to find.
// CALLS-LABEL: Begin function {{.*}}sumOfGlobal{{.*}}checked
// CALLS-NOT: isspacep
// CALLS: End function
static __device__ __noinline__ int sumOfGlobal(View *Of) {
  return Of->Items[threadIdx.x];
}

__global__ void local(int *Out, int Count) {
  int Items[8] = {*Out};
  View All = {Items, Count};
  *Out = sumOfLocal(&All);
}
__global__ void global(int *Out, View *All) { *Out = sumOfGlobal(All); }
#endif
