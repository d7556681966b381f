// Indirect calls, recursion, the device's heap, printf and assert, and
// arithmetic on which a CPU would trap.
//
// BUILDS: -O0, -O2 -fgpu-flush-denormals-to-zero -DFLUSHES
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run %t print | FileCheck %s --check-prefix=PRINT --match-full-lines --strict-whitespace
// RUN: %run %t print | grep '^thread [0-9]* of a crowd$' | sort -u | count 640
// RUN: %run %t assert 2>&1 | FileCheck %s --check-prefix=ASSERT --implicit-check-not=Assertion

#include "Inputs/EachThread.h"

#include <cassert>
#include <climits>
#include <cstdarg>

#ifndef FLUSHES
#define FLUSHES 0
#endif
#include <new>

__device__ int twice(int Value) { return 2 * Value; }
__device__ int ownLane(int) { return threadIdx.x % 32; }
__device__ int blockCount(int Value) { return __syncthreads_count(Value % 2); }
__device__ int (*Table[])(int) = {twice, ownLane, blockCount};

static void functionPointers() {
  expectEach(
      {2, 64}, [] __device__(int I) { return Table[I % 2](I); },
      [](int I) { return I % 2 ? I % 32 : 2 * I; });
  // The pointer comes by way of the host, and its callee has a barrier.
  int (*Function)(int);
  EXPECT_OK(cudaMemcpyFromSymbol(&Function, Table, sizeof Function,
                                 2 * sizeof Function));
  expectEach(
      {2, 64}, [=] __device__(int I) { return Function(I); },
      [](int) { return 32; });
}

struct Animal {
  __device__ virtual ~Animal() {}
  __device__ virtual int legs() const = 0;
};

struct Bird : Animal {
  __device__ int legs() const override { return 2; }
};

struct Centipede : Animal {
  __device__ Centipede(int Segments) : Segments(Segments) {}
  __device__ int legs() const override { return 2 * Segments + blockIdx.x; }
  int Segments;
};

// Objects outlive the kernel that makes them.
static void virtualCalls() {
  Animal **Zoo = zeros<Animal *>(128);
  expectEach(
      {2, 64},
      [=] __device__(int I) {
        Zoo[I] = I % 2 ? static_cast<Animal *>(new Bird) : new Centipede(I);
        return Zoo[I] != nullptr;
      },
      [](int) { return true; });
  expectEach(
      {2, 64},
      [=] __device__(int I) {
        int Legs = Zoo[127 - I]->legs();
        delete Zoo[127 - I];
        return Legs;
      },
      [](int I) { return I % 2 ? 2 * (127 - I) + I / 64 : 2; });
}

__host__ __device__ __noinline__ int fibonacci(int N) {
  return N < 2 ? N : fibonacci(N - 1) + fibonacci(N - 2);
}

/// Every frame waits at a barrier, and keeps a local across it.
__device__ __noinline__ int countDown(int Depth) {
  if (Depth == 0)
    return 0;
  volatile int Mine = threadIdx.x * Depth;
  int Below = countDown(Depth - 1);
  return Below + __syncthreads_count(true) + Mine;
}

static void recursion() {
  expectEach({1, 8}, [] __device__(int I) { return fibonacci(I); }, fibonacci);
  expectEach(
      {1, 64}, [] __device__(int) { return countDown(4); },
      [](int I) { return 4 * 64 + 10 * I; });
}

static void heap() {
  // The 8 MiB heap serves this only if freed memory is used again.
  expectEach(
      {4, 8},
      [] __device__(int I) {
        int Sum = 0;
        for (int Round = 0; Round < 100; ++Round) {
          auto *Block = static_cast<volatile int *>(malloc(16384));
          if (!Block || reinterpret_cast<size_t>(Block) % 16)
            return -1;
          Block[0] = Block[4095] = I;
          __syncthreads();
          Sum += Block[0] + Block[4095];
          free(const_cast<int *>(Block));
        }
        return Sum;
      },
      [](int I) { return 200 * I; });
  expectEach(
      {1, 1},
      [] __device__(int) {
        void *volatile TooLarge = malloc(1 << 30);
        free(TooLarge);
        return TooLarge == nullptr;
      },
      [](int) { return true; });
}

// Thread 0's results are unspecified, but a GPU goes on.
__global__ void misuse(const int *In, int *Out) {
  int I = threadIdx.x, Divisor = In[I];
  long long Wide = Divisor;
  Out[4 * I] = 12 / Divisor + 13U % Divisor;
  Out[4 * I + 1] = (12LL << 32) / Wide >> 32;
  Out[4 * I + 2] = (INT_MIN + 5 * Divisor) / (3 * Divisor - 1);
  Out[4 * I + 3] = 1U << (100 - 48 * Divisor);
}

// C++ leaves these open, and code relies on what a GPU gives.
__global__ void outOfRange(int *Out, int Width, float Huge) {
  Out[0] = (1U << Width) - 1;
  Out[1] = -Width >> Width;
  Out[2] = static_cast<int>(Huge);
  Out[3] = static_cast<unsigned>(-Huge);
}

static void undefinedArithmetic() {
  int *Edges = zeros(4);
  outOfRange<<<1, 1>>>(Edges, 32, 1e20f);
  EXPECT(result(Edges) == -1 && result(Edges + 1) == -1);
  EXPECT(result(Edges + 2) == INT_MAX && result(Edges + 3) == 0);

  int *Out = zeros(12);
  misuse<<<1, 3>>>(sequence(3), Out);
  EXPECT(result(Out + 8) == 7 && result(Out + 9) == 6);
  EXPECT(result(Out + 10) == (INT_MIN + 10) / 5 && result(Out + 11) == 16);
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions)
__device__ __noinline__ int sumOfPairs(int Count, ...) {
  va_list Rest;
  va_start(Rest, Count);
  int Sum = 0;
  for (int Pair = 0; Pair < Count; ++Pair) {
    Sum += va_arg(Rest, int);
    Sum += va_arg(Rest, double);
  }
  va_end(Rest);
  return Sum;
}

static void variableArguments() {
  expectEach(
      {1, 4}, [] __device__(int I) { return sumOfPairs(2, I, 10.0, 100, 1e3); },
      [](int I) { return I + 1110; });
}

static void denormals() {
  expectEach(
      {1, 1}, [] __device__(int I) { return (I + 1e-20f) * 1e-20f == 0; },
      [](int) { return FLUSHES; });
}

__global__ void print(const char *Word) {
  // PRINT:-5 4294967295 0x00ff -1099511627776 c|  7|7  |
  printf("%d %u 0x%04x %lld %c|%3d|%-3d|\n", -5, ~0U, 255, -(1LL << 40), 'c', 7,
         7);
  // PRINT-NEXT:1.50 2.500000e+10 0.125 literal word
  int Arguments =
      printf("%.2f %e %g %s %s\n", 1.5f, 2.5e10, 0.125, "literal", Word);
  // PRINT-NEXT:5 arguments, 100%
  printf("%d arguments, 100%%\n", Arguments);
}

__global__ void crowd() {
  printf("thread %d of a crowd\n", blockIdx.x * blockDim.x + threadIdx.x);
}

static void printCase() {
  print<<<1, 1>>>(upload("word", 5));
  waitForKernels();
  // PRINT-NEXT:host
  puts("host");
  crowd<<<10, 64>>>();
  waitForKernels();
}

__global__ void check(unsigned Bad) {
  // ASSERT: calls.cu:[[@LINE+1]]: void check(unsigned int): block: [1,0,0], thread: [3,0,0] Assertion `blockIdx.x * 8 + threadIdx.x != Bad` failed.
  assert(blockIdx.x * 8 + threadIdx.x != Bad);
  __syncthreads();
}

static void assertCase() {
  check<<<2, 8>>>(16);
  waitForKernels();
  check<<<2, 8>>>(11);
  EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
  void *Memory;
  EXPECT(cudaMalloc(&Memory, 1) == cudaErrorAssert);
}

int main(int Argc, char **Argv) {
  if (Argc > 1) {
    strcmp(Argv[1], "print") == 0 ? printCase() : assertCase();
    return 0;
  }
  functionPointers();
  virtualCalls();
  recursion();
  variableArguments();
  denormals();
  heap();
  undefinedArithmetic();
}
