// A green context shares its primary context's memory and modules, and its
// events order its streams.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -O2 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t
// RUN: %run --exit=1 %t stream 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t current 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t destroyed 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t events 2>&1 | FileCheck %s --check-prefix=EVENTS

#include "../Inputs/DriverApi.h"
#include "../Inputs/Streams.h"

// CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// CHECK: is 0 bytes after the 64-byte allocation
// CHECK-NEXT: allocated by cudaMalloc at:
__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }
/// The host cannot pass these bounds, so the kernel asks its module's shadow.
__global__ void fillThrough(int **Out) { (*Out)[threadIdx.x] = -1; }

static CUgreenCtx newGreenContext() {
  CUdevResource All, Part;
  CUdevResourceDesc Description;
  CUgreenCtx Green;
  unsigned Parts = 1;
  EXPECT_OK(cudaSetDevice(0));
  EXPECT_DONE(cuDeviceGetDevResource(0, &All, CU_DEV_RESOURCE_TYPE_SM));
  EXPECT_DONE(cuDevSmResourceSplitByCount(&Part, &Parts, &All, nullptr, 0, 8));
  EXPECT_DONE(cuDevResourceGenerateDesc(&Description, &Part, 1));
  EXPECT_DONE(
      cuGreenCtxCreate(&Green, Description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  return Green;
}

static CUstream newStreamIn(CUgreenCtx Green) {
  CUstream Stream;
  EXPECT_DONE(
      cuGreenCtxStreamCreate(&Stream, Green, CU_STREAM_NON_BLOCKING, 0));
  return Stream;
}

template <class Body> static void whileCurrent(CUgreenCtx Green, Body Work) {
  CUcontext Context;
  EXPECT_DONE(cuCtxFromGreenCtx(&Context, Green));
  EXPECT_DONE(cuCtxPushCurrent(Context));
  Work();
  waitForKernels();
  EXPECT_DONE(cuCtxPopCurrent(&Context));
}

static void streamCase(bool Bug) {
  CUstream Stream = newStreamIn(newGreenContext());
  int *Out = sequence(16), **Table = upload(&Out, 1);
  waitForKernels();
  fillThrough<<<1, 16 + Bug, 0, Stream>>>(Table);
  EXPECT(cudaStreamSynchronize(Stream) ==
         (Bug ? cudaErrorIllegalAddress : cudaSuccess));
  EXPECT(result(Out + 15) == -1);
}

static void currentCase(bool Bug) {
  CUgreenCtx Green = newGreenContext();
  int *Out = sequence(16), **Table = upload(&Out, 1);
  waitForKernels();
  whileCurrent(Green, [&] { fillThrough<<<1, 16 + Bug>>>(Table); });
  EXPECT(result(Out + 15) == -1);
}

// The module outlives the green context in which it first ran.
static void destroyedCase(bool Bug) {
  CUgreenCtx Green = newGreenContext();
  int *Small = sequence(4);
  waitForKernels();
  whileCurrent(Green, [&] { fill<<<1, 4>>>(Small); });
  EXPECT_DONE(cuGreenCtxDestroy(Green));

  // The query empties the quarantine, so the address may be used again.
  size_t Free, Total;
  EXPECT_OK(cudaFree(Small));
  EXPECT_OK(cudaMemGetInfo(&Free, &Total));
  int *Large = sequence(16);
  fillThrough<<<1, 16 + Bug>>>(upload(&Large, 1));
  EXPECT(result(Large + 15) == -1);
}

// EVENTS: ERROR: CudaSanitizer: use-after-free
// EVENTS: nothing orders the free after this use
// EVENTS-NOT: ERROR
static void eventsCase(bool Bug) {
  CUgreenCtx Green = newGreenContext();
  cudaStream_t Using = newStreamIn(Green), Owning = newStream();
  cudaEvent_t Event;
  EXPECT_OK(cudaEventCreateWithFlags(&Event, cudaEventDisableTiming));
  int *Block = allocateIn(Owning, 16);
  EXPECT_OK(cudaEventRecord(Event, Owning));
  EXPECT_DONE(cuGreenCtxWaitEvent(Green, Event));
  fill<<<1, 16, 0, Using>>>(Block);
  if (Bug) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  } else {
    EXPECT_DONE(cuGreenCtxRecordEvent(Green, Event));
    EXPECT_OK(cudaStreamWaitEvent(Owning, Event));
  }
  EXPECT_OK(cudaFreeAsync(Block, Owning));
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"destroyed", destroyedCase},
                   {"stream", streamCase},
                   {"current", currentCase},
                   {"events", eventsCase}});
}
