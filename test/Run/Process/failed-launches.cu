// A launch that failed is reported, with the limit that it broke, unless the
// program has read the error. The correct forms here make the same launches,
// and read it.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=ERROR --check-prefixes
// RUN: %run --exit=1 %t threads %{check}=CHECK,THREADS
// RUN: %run --exit=1 %t block %{check}=CHECK,BLOCK
// RUN: %run --exit=1 %t grid %{check}=CHECK,GRID
// RUN: %run --exit=1 %t empty %{check}=CHECK,EMPTY
// RUN: %run --exit=1 %t bounds %{check}=CHECK,BOUNDS
// RUN: %run --exit=1 %t shared %{check}=CHECK,SHARED
// RUN: %run --exit=1 %t cooperative %{check}=CHECK,COOPERATIVE
// RUN: %run --exit=1 %t peeked %{check}=CHECK,THREADS
// RUN: %run --exit=1 %t other-thread %{check}=CHECK,THREADS
// RUN: %run --exit=1 %t later %{check}=CHECK,THREADS
// RUN: %run --exit=1 %t repeated %{check}=CHECK,REPEATED
// RUN: %run --exit=1 %t call %{check}=CHECK,CALL
// RUN: %run --exit=1 %t configured %{check}=CHECK,CONFIGURED
// RUN: %run --exit=1 %t driver %{check}=DRIVER
// RUN: %run --exit=1 %t reset %{check}=CHECK,THREADS
// RUN: %run --exit=1 %t _exit %{check}=CHECK,THREADS
// RUN: %run --exit=134 %t abort %{check}=CHECK,THREADS
//
// RUN: rm -f %t.*.json
// RUN: env CUDASAN_OPTIONS=json_path=%t.%%p.json %run --exit=1 %t threads %{check}=CHECK,THREADS
// RUN: cat %t.*.json | %python -m json.tool --json-lines --no-indent | FileCheck %s --check-prefix=JSON
// JSON: "kind": "api-error"
// JSON-DAG: "kernel": "count(int*)"
// JSON-DAG: "problem": "launch failed with cudaError
// JSON-DAG: "function": "manyThreads(int)"
// JSON-DAG: "text": "a block has 1056 threads, and the device allows 1024"
// JSON-DAG: "grid_size": [1, 1, 1]
// JSON-DAG: "block_size": [32, 33, 1]
// RUN: %run --exit=1 %report %t.*.json %{check}=CHECK,THREADS
//
// RUN: %run --exit=1 %report --format=suppressions -o %t.supp %t.*.json
// RUN: env CUDASAN_OPTIONS=suppressions=%t.supp %run --silent %t threads
// RUN: echo 'api-error:kernel:count' > %t.supp
// RUN: env CUDASAN_OPTIONS=suppressions=%t.supp %run --silent %t grid
// RUN: env CUDASAN_OPTIONS=suppressions=%t.supp %run --exit=1 %t bounds %{check}=CHECK,BOUNDS

// CHECK: ERROR: CudaSanitizer: api-error launch failed with cudaError{{[A-Za-z]+}}, and the program never read the error

#include "../Inputs/DriverApi.h"

#include <thread>
#include <unistd.h>

static int *Launches;

__global__ void count(int *Total) { atomicAdd(Total, 1); }
__global__ __launch_bounds__(64) void narrow(int *Total) {
  atomicAdd(Total, 1);
}

// Each of these is at its limit, plus the excess.

// THREADS-NEXT: for kernel count<<<(1,1,1), (32,33,1)>>>
// THREADS-NEXT: #0 manyThreads(int) {{.*}}failed-launches.cu:[[@LINE+4]]
// THREADS: a block has 1056 threads, and the device allows 1024
// THREADS: SUMMARY: CudaSanitizer: api-error {{.*}}.cu:[[@LINE+2]]{{.*}} in count(int*)
static void manyThreads(int Excess) {
  count<<<1, dim3(32, 32 + Excess)>>>(Launches);
}

// BLOCK: the block has 65 threads in z, and the device allows 1 to 64
static void deepBlock(int Excess) {
  count<<<1, dim3(1, 1, 64 + Excess)>>>(Launches);
}

// GRID: the grid has 65536 blocks in y, and the device allows 1 to 65535
static void tallGrid(int Excess) {
  count<<<dim3(1, 65535 + Excess), 1>>>(Launches);
}

// EMPTY: the grid has 0 blocks in x, and the device allows 1 to
static void emptyGrid(int Excess) { count<<<1 - Excess, 1>>>(Launches); }

// BOUNDS: a block has 65 threads, and this kernel's launch bounds or its {{[0-9]+}} registers allow 64
static void pastBounds(int Excess) { narrow<<<1, 64 + Excess>>>(Launches); }

// SHARED: a block has 49153 bytes of dynamic shared memory, and this kernel allows 49152; cudaFuncAttributeMaxDynamicSharedMemorySize can raise that to
static void muchShared(int Excess) {
  count<<<1, 1, (48 << 10) + Excess>>>(Launches);
}

// COOPERATIVE-NEXT: for kernel count<<<([[#BLOCKS:]],1,1), (64,1,1)>>>
// COOPERATIVE: a cooperative grid has [[#BLOCKS]] blocks, and the device holds [[#BLOCKS-1]] at once
static void wideCooperation(int Excess) {
  int Each = 0, Processors = 0;
  EXPECT_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Each, count, 64, 0));
  EXPECT_OK(
      cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount, 0));
  void *Argument = static_cast<void *>(&Launches);
  cudaLaunchCooperativeKernel(count, Each * Processors + Excess, 64, &Argument);
}

static void readError() { EXPECT(cudaGetLastError() != cudaSuccess); }

/// A wait does not return the error. runCases would go on to read it.
[[noreturn]] static void endWithoutReading() {
  EXPECT_OK(cudaDeviceSynchronize());
  exit(0);
}

template <void (*Launch)(int Excess)> static void limitCase(bool Bug) {
  Launch(0);
  const int Before = result(Launches);
  Launch(1);
  Bug ? endWithoutReading() : readError();
  EXPECT(result(Launches) == Before);
}

/// The last error is the thread's own, so nothing reads it after \p Work.
template <class Body> static void inThread(Body Work) {
  std::thread([&] {
    EXPECT_OK(cudaSetDevice(0));
    Work();
  }).join();
}

static void peekedCase(bool Bug) {
  inThread([&] {
    // Too early.
    EXPECT_OK(cudaPeekAtLastError());
    manyThreads(1);
    if (!Bug)
      EXPECT(cudaPeekAtLastError() != cudaSuccess);
  });
}

static void otherThreadCase(bool Bug) {
  inThread([&] {
    manyThreads(1);
    // That thread learns only of its own failure.
    inThread([] {
      deepBlock(1);
      readError();
    });
    if (!Bug)
      readError();
  });
}

// The error stays through calls that succeed, so the program may ask late.
static void laterCase(bool Bug) {
  manyThreads(1);
  manyThreads(0);
  EXPECT_OK(cudaFree(sequence(1)));
  Bug ? endWithoutReading() : readError();
}

// REPEATED: 5 times
static void repeatedCase(bool Bug) {
  for (volatile int I = 0; I < 5; I = I + 1)
    manyThreads(1);
  Bug ? endWithoutReading() : readError();
}

// These return the error. A program that looks at that need not ask again.

static void callCase(bool Bug) {
  inThread([&] {
    void *Argument = static_cast<void *>(&Launches);
    EXPECT(cudaLaunchKernel(count, 1, 2000, &Argument) != cudaSuccess);
    // CALL-NEXT: for kernel count<<<(1,1,1), (3000,1,1)>>>
    // CALL: failed-launches.cu:[[@LINE+2]]
    if (Bug)
      cudaLaunchKernel(count, 1, 3000, &Argument);
  });
}

static cudaError_t launchConfigured(int Threads) {
  const cudaLaunchConfig_t Config = {1, dim3(Threads)};
  return cudaLaunchKernelEx(&Config, count, Launches);
}

static void configuredCase(bool Bug) {
  inThread([&] {
    EXPECT(launchConfigured(2000) != cudaSuccess);
    // CONFIGURED-NEXT: for kernel count<<<(1,1,1), (3000,1,1)>>>
    if (Bug)
      launchConfigured(3000);
  });
}

// DRIVER: ERROR: CudaSanitizer: api-error launch failed with CUDA_ERROR_INVALID_VALUE
// DRIVER-NEXT: for kernel count<<<(1,1,1), (3000,1,1)>>>
static void driverCase(bool Bug) {
  CUfunction Function;
  EXPECT_OK(cudaGetFuncBySymbol(&Function, reinterpret_cast<void *>(count)));
  void *Argument = static_cast<void *>(&Launches);
  EXPECT(cuLaunchKernel(Function, 1, 1, 1, 2000, 1, 1, 0, nullptr, &Argument,
                        nullptr) != CUDA_SUCCESS);
  if (Bug)
    cuLaunchKernel(Function, 1, 1, 1, 3000, 1, 1, 0, nullptr, &Argument,
                   nullptr);
  // The driver's errors never become the last error.
  manyThreads(1);
  readError();
}

static void resetCase(bool Bug) {
  manyThreads(1);
  if (!Bug)
    readError();
  EXPECT_OK(cudaDeviceReset());
  if (Bug)
    exit(0);
}

template <void (*End)()> static void endingCase(bool Bug) {
  manyThreads(1);
  Bug ? End() : readError();
}
static void exitAtOnce() { _exit(0); }
static void crash() { abort(); }

int main(int Argc, char **Argv) {
  Launches = sequence(1);
  return runCases(Argc, Argv,
                  {{"threads", limitCase<manyThreads>},
                   {"block", limitCase<deepBlock>},
                   {"grid", limitCase<tallGrid>},
                   {"empty", limitCase<emptyGrid>},
                   {"bounds", limitCase<pastBounds>},
                   {"shared", limitCase<muchShared>},
                   {"cooperative", limitCase<wideCooperation>},
                   {"peeked", peekedCase},
                   {"other-thread", otherThreadCase},
                   {"later", laterCase},
                   {"repeated", repeatedCase},
                   {"call", callCase},
                   {"configured", configuredCase},
                   {"driver", driverCase},
                   {"_exit", endingCase<exitAtOnce>},
                   {"abort", endingCase<crash>},
                   {"reset", resetCase}});
}
