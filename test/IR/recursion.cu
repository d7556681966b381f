// What the host runtime is told of recursions, to size the stack for them.
//
// RUN: %clangxx_gpu -O2 --cuda-device-only -S -emit-llvm %s -o - -DCYCLE \
// RUN:   | FileCheck %s --check-prefix=CYCLE
// CYCLE: @__cudasan_stack_growth_{{[2-9]}} =
//
// RUN: %clangxx_gpu -O2 --cuda-device-only -S -emit-llvm %s -o - -fgpu-rdc \
// RUN:   | FileCheck %s --check-prefix=OUT --implicit-check-not=__cudasan_recursion
// OUT-DAG: @__cudasan_calls_here =
// OUT-DAG: @__cudasan_calls_start =
// OUT-DAG: @__cudasan_stack_growth_{{[0-9]+}} =

extern "C" {
__device__ int there(const int *Values, int Depth);

__device__ __noinline__ int here(const int *Values, int Depth) {
  return Depth ? there(Values, Depth - 1) % 7 + Values[Depth] : 0;
}

#ifdef CYCLE
__device__ __noinline__ int there(const int *Values, int Depth) {
  return here(Values, Depth) % 5 + *Values;
}
#endif

__global__ void start(int *Values, int Depth) { *Values = here(Values, Depth); }
}
