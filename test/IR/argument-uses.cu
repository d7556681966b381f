// A kernel has one description. It lists the accesses through pointer arguments,
// each with the condition under which a thread is sure to make it.
//
// BUILDS: -O0, -O2, -O2 -fsanitize-recover=cuda-memory
// RUN: %device_sanitized %build_flags -emit-llvm %s -o %t.ll
// RUN: %python %S/Inputs/describe.py < %t.ll | FileCheck %s --implicit-check-not=uses
// RUN: FileCheck %s --input-file=%t.ll --check-prefix=ONE --implicit-check-not='{{^@.*_always }}' --implicit-check-not='{{^define .*@always\.}}'
// ONE: @__cudasan_kernels =

#define KERNEL extern "C" __global__ void

// CHECK-LABEL: always:
KERNEL always(int *Out, const int *In) {
  // CHECK: line [[@LINE+1]] uses arg1.0 always
  if (*In)
    Out[1] = 1;
  // CHECK: line [[@LINE+1]] uses arg0.0 always
  Out[threadIdx.x] = 2;
  Out[2] = 3;
}

// CHECK-LABEL: below:
KERNEL below(int *Out, int Count) {
  const int I = threadIdx.y;
  if (I < Count)
    // CHECK: line [[@LINE+1]] uses arg0.0 if (threadIdx.y < arg1)
    Out[I] = 1;
}

static __device__ unsigned globalIndex() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

// CHECK-LABEL: strided:
KERNEL strided(int *Out, unsigned Count) {
  for (unsigned I = globalIndex(); I < Count; I += gridDim.x * blockDim.x)
    // CHECK: line [[@LINE+1]] uses arg0.0 if (((blockIdx.x * blockDim.x) + threadIdx.x) u< arg1)
    Out[I] = 1;
}

struct Place {
  __device__ Place() : Index(threadIdx.z) {}
  unsigned Index;
};

// CHECK-LABEL: constructs:
KERNEL constructs(int *Out, unsigned Count) {
  if (Place().Index < Count)
    // CHECK: line [[@LINE+1]] uses arg0.0 if (threadIdx.z u< arg1)
    *Out = 1;
}

struct Part {
  int Owner, Rank;
};

// CHECK-LABEL: owned:
KERNEL owned(int *Out, Part Given) {
  if (Given.Owner != Given.Rank)
    return;
  // CHECK: line [[@LINE+1]] uses arg0.0 if (arg1 == arg1.4)
  *Out = 1;
}

// CHECK-LABEL: changed:
KERNEL changed(int *Out, Part Given, int Which) {
  (&Given.Owner)[Which] = 0;
  if (Given.Owner == Given.Rank)
    *Out = 1;
}

// CHECK-LABEL: either:
KERNEL either(int *Out, int Mode) {
  if (Mode == 3)
    // CHECK-DAG: line [[@LINE+1]] uses arg0.0 if (arg1 == 3)
    Out[0] = 1;
  __syncthreads();
  if (Mode == 5)
    // CHECK-DAG: line [[@LINE+1]] uses arg0.0 if (arg1 == 5)
    Out[7] = 2;
}

__device__ volatile int Unknown;

// CHECK-LABEL: onData:
KERNEL onData(int *Out, int Count) {
  if (Unknown < Count)
    *Out = 1;
}

// CHECK-LABEL: afterLoop:
KERNEL afterLoop(int *Out, int *Other) {
  int Rounds = 0;
  while (Unknown)
    ++Rounds;
  // CHECK: line [[@LINE+1]] uses arg0.0 always
  *Out = 1;
  if (Rounds == 0)
    *Other = 1;
}

// The first store need not happen in the iteration in which I is 0.
// CHECK-LABEL: laterIteration:
KERNEL laterIteration(int *Out, int First) {
  for (int I = 0;; ++I) {
    if (Unknown)
      continue;
    if (I == First)
      *Out = 1;
    if (Unknown)
      break;
  }
}

// CHECK-LABEL: exits:
KERNEL exits(int *Out, int Count) {
  if (Count == 0)
    asm volatile("exit;");
  // CHECK: line [[@LINE+1]] uses arg0.0 if ((arg1 == 0) ^ 1)
  *Out = 1;
}
