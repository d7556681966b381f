// Work that is ordered through a polled flag does not race. Without the poll,
// it does.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t \
// RUN:   -fsanitize-cuda-kernel-exclude=kns=unchecked
// RUN: %run --silent %t
// RUN: %run %t raised 2>&1 | FileCheck %s --check-prefix=RAISED --implicit-check-not=ERROR
// RUN: %run --exit=1 %t result 2>&1 | FileCheck %s --check-prefix=RESULT
// RUN: %run --exit=1 %t copied 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t fenced 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t stored 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t set 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t unchecked 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t to-host 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t from-checked 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t started 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t loaded 2>&1 | FileCheck %s
//
// A file that was built without the flag may poll a small copy or store unseen.
// RUN: echo 'int isSet(volatile int *Flag) { return *Flag; }' \
// RUN:   | %real_clangxx -x c++ -fPIC -c - -o %t.o
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags -DUNWATCHED %s %t.o -o %t.mixed
// RUN: %run --silent %t.mixed copied
// RUN: %run --silent %t.mixed started
// RUN: %run %t.mixed loaded 2>&1 | FileCheck %s --allow-empty --check-prefix=QUIET
// QUIET-NOT: ERROR

#include "Inputs/Buffers.h"

constexpr int N = 32;

// CHECK: race READ
// CHECK: of kernel fill writes it
__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }
__global__ void twice(const int *In, int *Out) {
  Out[threadIdx.x] = 2 * In[threadIdx.x];
}

/// It gives up in the end, so that it cannot hang a GPU.
__device__ void await(volatile int *Flag) {
  for (const long long Start = clock64();
       !*Flag && clock64() - Start < 4000000000;) {
  }
  __threadfence();
}

__global__ void produce(int *Data, int *Flag) {
  *Data = 7;
  __threadfence();
  atomicExch(Flag, 1);
}
__global__ void consume(const int *Data, int *Flag, int *Out) {
  await(Flag);
  *Out = 2 * *Data;
}

static void kernelsCase(bool) {
  int *Data = zeros(1), *Flag = zeros(1), *Out = zeros(1);
  produce<<<1, 1, 0, newStream()>>>(Data, Flag);
  consume<<<1, 1, 0, newStream()>>>(Data, Flag, Out);
  EXPECT(result(Out) == 14);
}

/// \p Signal queues the write of a flag, and \p IsSet polls it.
template <class Writer, class Reader>
static void throughHost(bool SkipsPoll, Writer Signal, Reader IsSet) {
  int *Data = zeros(N), *Out = zeros(N);
  cudaStream_t First = newStream();
  fill<<<1, N, 0, First>>>(Data);
  Signal(First, Data);
  while (!SkipsPoll && !IsSet()) {
  }
  twice<<<1, N, 0, newStream()>>>(Data, Out);
  EXPECT(result(Out) == 14 || SkipsPoll);
}

#ifdef UNWATCHED
int isSet(volatile int *Flag);
#else
int isSet(volatile int *Flag) { return *Flag; }
#endif

static void copiedCase(bool Bug) {
  int *Flag = pinned(1);
  throughHost(
      Bug,
      [=](cudaStream_t In, int *Data) {
        cudaMemcpyAsync(Flag, Data, sizeof(int), cudaMemcpyDeviceToHost, In);
      },
      [=] { return isSet(Flag); });
}

// A kernel's fence orders nothing until something may have read its flag.
static void fencedCase(bool Bug) {
  int *Flag = zeros(1), *Unused = zeros(1);
  cudaStream_t Polling = newStream();
  throughHost(
      Bug,
      [=](cudaStream_t In, int *) { produce<<<1, 1, 0, In>>>(Unused, Flag); },
      [=] {
        int Value = 0;
        cudaMemcpyAsync(&Value, Flag, sizeof Value, cudaMemcpyDefault, Polling);
        return Value;
      });
}

__global__ void raise(int *Flags) { Flags[threadIdx.x] = 1; }

static void storedCase(bool Bug) {
  int *Flag = pinned(N);
  throughHost(
      Bug, [=](cudaStream_t In, int *) { raise<<<1, N, 0, In>>>(Flag); },
      [=] { return __atomic_load_n(Flag, __ATOMIC_ACQUIRE); });
}

__global__ void start(int *Flag, int *Other) {
  if (!threadIdx.x)
    *Flag = 1;
  Other[threadIdx.x] = 0;
}

// A kernel that has other work too may tell that it has begun.
static void startedCase(bool Bug) {
  int *Flag = pinned(1), *Other = zeros(N);
  throughHost(
      Bug, [=](cudaStream_t In, int *) { start<<<1, N, 0, In>>>(Flag, Other); },
      [=] { return isSet(Flag); });
}

__global__ void raiseThrough(int **Flag) { **Flag = 1; }

static void loadedCase(bool Bug) {
  int *Flag = pinned(1), **Pointer = upload(&Flag, 1);
  throughHost(
      Bug,
      [=](cudaStream_t In, int *) { raiseThrough<<<1, 1, 0, In>>>(Pointer); },
      [=] { return isSet(Flag); });
}

static int fetch(const int *Flag) {
  int Value = 0;
  EXPECT_OK(cudaMemcpy(&Value, Flag, sizeof Value, cudaMemcpyDeviceToHost));
  return Value;
}

// This is correct, but has a warning, so it runs only when it is named.
// RAISED: WARNING: {{.*}} may have been missed in 1 kernel: raise
static void raisedCase(bool IsNamed) {
  if (!IsNamed)
    return;
  int *Flag = zeros(1);
  throughHost(
      false, [=](cudaStream_t In, int *) { raise<<<1, 1, 0, In>>>(Flag); },
      [=] { return fetch(Flag); });
}

// With no work before it, the same kernel has nothing to tell of.
// RESULT: of kernel raise writes it
static void resultCase(bool Bug) {
  int *Result = zeros(1);
  raise<<<1, 1, 0, Bug ? newStream() : nullptr>>>(Result);
  fetch(Result);
}

static void setCase(bool Bug) {
  int *Flag = zeros(1);
  throughHost(
      Bug,
      [=](cudaStream_t In, int *) {
        cudaMemsetAsync(Flag, 1, sizeof(int), In);
      },
      [=] { return fetch(Flag); });
}

// These stand for another compiler's kernels: nothing marks their accesses as
// those of a flag.
__global__ void uncheckedSignal(int *Flag) { *Flag = 1; }
__global__ void uncheckedWait(int *Flag) {
  int Value = 0;
  for (const long long Start = clock64();
       !Value && clock64() - Start < 4000000000;)
    asm volatile("ld.L1::no_allocate.u32 %0, [%1];" : "=r"(Value) : "l"(Flag));
}

// Two unchecked kernels may pass a flag, if they are given the same one.
static void uncheckedCase(bool Bug) {
  int *Data = zeros(N), *Out = zeros(N), *Flag = zeros(1), *Other = zeros(1);
  cudaStream_t Filling = newStream(), First = newStream(), Second = newStream();
  fill<<<1, N, 0, Filling>>>(Data);
  order(Filling, First);
  uncheckedSignal<<<1, 1, 0, First>>>(Flag);
  if (Bug)
    uncheckedSignal<<<1, 1, 0, Second>>>(Other);
  else
    uncheckedWait<<<1, 1, 0, Second>>>(Flag);
  twice<<<1, N, 0, Second>>>(Data, Out);
  EXPECT(result(Out) == 14 || Bug);
}

static void toHostCase(bool Bug) {
  int *Flag = zeros(1);
  throughHost(
      Bug,
      [=](cudaStream_t In, int *) { uncheckedSignal<<<1, 1, 0, In>>>(Flag); },
      [=] { return fetch(Flag); });
}

// The unchecked kernel is already waiting when the flag's writer is queued.
static void fromCheckedCase(bool Bug) {
  int *Data = zeros(N), *Out = zeros(N), *Flag = zeros(1), *Other = zeros(1),
      *Unused = zeros(1);
  cudaStream_t First = newStream(), Second = newStream();
  load(produce);
  fill<<<1, N, 0, First>>>(Data);
  if (Bug)
    uncheckedSignal<<<1, 1, 0, Second>>>(Other);
  else
    uncheckedWait<<<1, 1, 0, Second>>>(Flag);
  produce<<<1, 1, 0, First>>>(Unused, Flag);
  twice<<<1, N, 0, Second>>>(Data, Out);
  EXPECT(result(Out) == 14 || Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"kernels", kernelsCase},
                   {"copied", copiedCase},
                   {"fenced", fencedCase},
                   {"stored", storedCase},
                   {"started", startedCase},
                   {"loaded", loadedCase},
                   {"raised", raisedCase},
                   {"result", resultCase},
                   {"set", setCase},
                   {"to-host", toHostCase},
                   {"from-checked", fromCheckedCase},
                   {"unchecked", uncheckedCase}});
}
