// A kernel's description says whether it may set a flag in global memory, and
// whether it may spin on one.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_gpu %build_flags -fgpu-rdc -fverify-intermediate-code --cuda-device-only -S -emit-llvm %s -o - \
// RUN:   | %python %S/Inputs/describe.py | FileCheck %s

#include <cuda/atomic>

#define KERNEL extern "C" __global__ void
using DeviceAtomic = cuda::atomic_ref<int, cuda::thread_scope_device>;

// CHECK-DAG: volatileStore: [signals]
KERNEL volatileStore(volatile int *Flag) { *Flag = 1; }
// CHECK-DAG: exchange: [signals]
KERNEL exchange(int *Flag) { atomicExch(Flag, 1); }
// CHECK-DAG: systemAdd: [signals]
KERNEL systemAdd(int *Flag) { atomicAdd_system(Flag, 1); }
// CHECK-DAG: deviceFence: [signals]
KERNEL deviceFence() { __threadfence(); }
// CHECK-DAG: builtinStore: [signals]
KERNEL builtinStore(int *Flag) { __atomic_store_n(Flag, 1, __ATOMIC_RELEASE); }
// CHECK-DAG: libraryStore: [signals]
KERNEL libraryStore(int *Flag) {
  DeviceAtomic(*Flag).store(1, cuda::memory_order_release);
}

// CHECK-DAG: histogram: []
KERNEL histogram(int *Bins, int *Out, const int *In, int Count) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    if (const int Place = atomicAdd(&Bins[In[I]], 1); Place < 8)
      Out[Place] = I;
  __threadfence_block();
}
// CHECK-DAG: libraryAdd: []
KERNEL libraryAdd(int *Sum) {
  DeviceAtomic(*Sum).fetch_add(1, cuda::memory_order_relaxed);
}

__device__ __noinline__ void handOver(volatile int *Words) {
  while (!Words[0])
    ;
  Words[1] = 1;
}
// CHECK-DAG: inShared: []
KERNEL inShared() {
  __shared__ int Words[2];
  handOver(Words);
  asm volatile("st.volatile.shared.u32 [%0], 1;" ::"r"(0));
}
// CHECK-DAG: inGlobal: [signals waits]
KERNEL inGlobal(int *Words) { handOver(Words); }

__device__ __noinline__ bool isSet(volatile int *Flag) { return *Flag; }
// CHECK-DAG: pollsByCall: [waits]
KERNEL pollsByCall(int *Flag) {
  while (!isSet(Flag))
    ;
}
// CHECK-DAG: readsByCall: []
KERNEL readsByCall(int *Flag, int *Out, int Count) {
  for (int I = 0; I < Count; ++I)
    Out[I] = isSet(Flag);
}
// CHECK-DAG: pollsForBlock: [waits]
KERNEL pollsForBlock(volatile int *Flag) {
  __shared__ bool Done;
  do {
    __syncthreads();
    if (threadIdx.x == 0 && *Flag)
      Done = true;
    __syncthreads();
  } while (!Done);
}
// CHECK-DAG: libraryLoad: [waits]
KERNEL libraryLoad(int *Flag) {
  while (!DeviceAtomic(*Flag).load(cuda::memory_order_acquire))
    ;
}
// CHECK-DAG: loopInPTX: [waits]
KERNEL loopInPTX(int *Flag) {
  asm volatile("{ .reg .pred p; .reg .b32 r; again: ld.acquire.gpu.u32 r, [%0];"
               "setp.eq.u32 p, r, 0; @p bra again; }" ::"l"(Flag));
}
// CHECK-DAG: lock: [waits]
KERNEL lock(int *Word) {
  while (atomicCAS(Word, 0, 1))
    ;
}
// CHECK-DAG: semaphore: [waits]
KERNEL semaphore(int *Word) {
  int Old;
  do
    Old = *static_cast<volatile int *>(Word);
  while (Old == 0 || atomicCAS(Word, Old, Old - 1) != Old);
}

// CHECK-DAG: update: []
KERNEL update(unsigned long long *Sum, const double *In, int Count) {
  for (int I = 0; I < Count; ++I) {
    unsigned long long Seen = *Sum, Old;
    do {
      Old = Seen;
      Seen = atomicCAS(Sum, Old,
                       __double_as_longlong(In[I] + __longlong_as_double(Old)));
    } while (Seen != Old);
  }
}
// CHECK-DAG: updateIfLarger: []
KERNEL updateIfLarger(int *Most, float New) {
  for (int Seen = *Most; New > __int_as_float(Seen);) {
    const int Old = Seen;
    if ((Seen = atomicCAS(Most, Old, __float_as_int(New))) == Old)
      break;
  }
}
// CHECK-DAG: libraryUpdate: []
KERNEL libraryUpdate(int *Product) {
  DeviceAtomic Word(*Product);
  int Old = Word.load(cuda::memory_order_relaxed);
  while (!Word.compare_exchange_weak(Old, Old * 3, cuda::memory_order_relaxed))
    ;
}

__device__ void elsewhere();
// CHECK-DAG: callsOtherFile: [signals waits]
KERNEL callsOtherFile() { elsewhere(); }
// CHECK-DAG: callsPointer: [signals waits]
KERNEL callsPointer(void (*Callee)()) { Callee(); }
// CHECK-DAG: prints: []
KERNEL prints() { printf("%p", malloc(1)); }

__device__ void pollAgain(volatile int *Flag, int *Tries) {
  if (!*Flag)
    pollAgain(Flag, Tries);
  ++*Tries;
}
// CHECK-DAG: recurses: [waits]
KERNEL recurses(int *Flag, int *Tries) { pollAgain(Flag, Tries); }
